import pytest

from labelprop_core import LabelClass, LabelPropError
from labelprop_core.formats import PRESETS, read_classes

EXPECTED = [LabelClass(0, "road", (128, 64, 128)), LabelClass(1, "café sign", (0, 10, 255))]
SAME = {
    "labelmap.txt": "# label:color_rgb:parts:actions\nroad:128,64,128::\nvoid:1,1,1::\ncafé sign:0,10,255::\n",
    "loose-labelmap.txt": "\ufeffMy classes\r\n\r\n road : 128, 64, 128 \r\ncafé sign:0,10,255:a,b:\r\n",
    "label_colors.txt": "128 64 128\troad\n0 0 0\t\tVoid\n\n0 10 255   café  sign",
    "titled.txt": "Colours of 2024\n128,64,128,road\n0;10;255;café sign\n",
    "name-first.txt": '"road"\t128 64 128\ncafé sign 0,10,255\n',
    "rugd.txt": "0 road 128 64 128\n1 café sign 0 10 255\n2 void 0 0 0\n",
    "hex.txt": "road #804080\ncafé sign: (0, 10, 255)\n",
    "x-anylabeling.json": '{"type": "rgb", "colors": {"road": [128, 64, 128], "café sign": [0, 10, 255]}}',
    "titled.csv": "Label\n\nindex|label|colour\n0|road|#804080\n1|café sign|0,10,255\n",
    "table.txt": "Name\tColor\nroad\t#804080\ncafé sign\t#000AFF\n",
    "plain.csv": "id,name,colour\n0,road,#804080\n1,café sign,#000aff\n",
    "sheet.CSV": "Streets;;\n;;;;\nClass ID; Label ;R;G;B\n0.0;road;128;64;128\n;;;;\n1,0;café sign;0;10;255;\n",
    "quoted.csv": 'sep=,\nname,rgb,note\n"road","128, 64, 128","a, b"\nname,rgb,note\ncafé sign,"(0,10,255)"\n',
    "list.json": '[{"id": 0, "name": "road", "color": [128, 64, 128]}, {"ID":"1","Name":"café sign","hex":"000aff"}]',
    "wrapped.json": '{"labels": [{"name": "road", "color": "#804080"}, {"name": "café sign", "color": "#000aff"}]}',
    "map.json": '{"road": [128, 64, 128], "café sign": "#000aff"}',
}
NAMES_ONLY = {
    "labels.txt": "__ignore__\nno\nlabel\n",
    "numbered.txt": "0 no\n1: label\n",
    "titled.txt": "My classes\n0 no\n1 label\n",
    "roboflow.csv": "Pixel Value, Class\n0, no\n1, label\n",
    "names.json": '["no", "label"]',
    "by-id.json": '{"1": "label", "0": "no", "255": "void"}',
    "by-name.json": '{"no": 0, "label": 1}',
    "data.yaml": "masks_dir: masks\nnames:\n  0: no\n  1: label\n",
}


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_classes(tmp_path / name)


@pytest.mark.parametrize("name", SAME)
def test_lists_as_people_save_them(tmp_path, name):
    assert read(tmp_path, name, SAME[name]) == EXPECTED


@pytest.mark.parametrize("name", NAMES_ONLY)
def test_lists_without_colours(tmp_path, name):
    assert {c.id: c.name for c in read(tmp_path, name, NAMES_ONLY[name])} == {0: "no", 1: "label"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no header row"),
        ("a.csv", "0,road\n1,car\n", "no header row"),
        ("a.csv", "id,name\n", "lists no classes"),
        ("a.csv", "id,name\n1,road\n1,car\n", "line 3: the id 1 is already used at line 2"),
        ("a.csv", "id,name\n1,road\n2,Road\n", "line 3: the name 'Road' is already used"),
        ("a.csv", "id,name\n1,road\n,car\n", "line 3 has no id"),
        ("a.csv", "id,name\n1.5,road\n", "line 2: '1.5' is not a whole number"),
        ("a.csv", "id,name\n1.000,road\n", "not a whole number"),
        ("a.csv", "id,name\n70000,road\n", "not between 0 and"),
        ("a.csv", "id,name\n1,car, parked\n", "line 2 has more cells"),
        ("a.csv", "name,colour\nroad,mauve\n", "line 2: 'mauve' is not a colour"),
        ("a.csv", "name\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("a.txt", "1 2 3 road\n1 2 car\n", "line 2: '1 2 car' does not have the form"),
        ("a.txt", "1 2 road\n1 2 3 car\n", "line 1"),
        ("a.txt", "road:1,2,3::\ncar:1,2,300::\n", "line 2: .* is not a colour"),
        ("a.txt", "\n".join(f"kind{i}" for i in range(1001)), "the limit is 1,000"),
        ("a.txt", "road:1,2.5,3::\ncar:1,2.5,4::\n", "line 1: .* does not have the form"),
        ("a.txt", "1 2 3\troad\twet\n", "line 1: .* does not have the form"),
        ("a.csv", "Nr,name\n1,road\n2,car\n", "line 1: the column 'Nr' may hold the ids"),
        ("a.yaml", "names: [road, car]\nlabel_mapping: {7: 2}", "7 becomes 2, which has no name"),
        ("a.txt", "road:1,n/a,3::\ncar:1,2,4::\n", "line 1: .* does not have the form"),
        ("a.txt", "x" * 501, "line 1 is longer"),
        ("a.json", "[{]", "not valid JSON"),
        ("a.json", "3", "no list of classes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_name_the_line(tmp_path, name, text, message):
    with pytest.raises(LabelPropError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)


def test_a_name_that_starts_with_a_number_is_no_id(tmp_path):
    assert [c.name for c in read(tmp_path, "a.txt", "bed\n3 seater sofa\n")] == ["bed", "3 seater sofa"]


def test_presets():
    sizes = {"camvid11": 11, "camvid32": 31, "cityscapes": 33, "cityscapes19": 19, "nyu40": 40}
    assert {name: len(read_classes(name)) for name in PRESETS} == sizes
    assert read_classes("NYU-40")[0].id == 1
    assert LabelClass(26, "car", (0, 0, 142), has_objects=True) in read_classes("cityscapes")
    with pytest.raises(LabelPropError, match="neither a file nor a preset"):
        read_classes("kitti")
