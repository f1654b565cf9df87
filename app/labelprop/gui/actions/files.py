"""The File menu."""

from .action import Action, Entries

# fmt: off
MENUS: dict[str, Entries] = {
    "File": [
        Action("open", "Open a video or project…", lambda w: w.documents.choose_file(), "Ctrl+O", "folder-open-outline",
               None, short="Open a video…"),
        Action("open_folder", "Open a folder of frames…", lambda w: w.documents.choose_folder(), "Ctrl+Shift+O",
               needs=None, short="Open a folder…"),
        Action("demo", "Open the demo", lambda w: w.open_demo(), needs=None, short="Try the demo"),
        Action("second_project", "Start another project on this video", lambda w: w.documents.start_another(),
               needs=lambda w: w.session.project.source.path),
        None,
        Action("import", "Import keyframes…", lambda w: w.show_import(), "Ctrl+I", "tray-arrow-down", edits=True),
        Action("export", "Export labels…", lambda w: w.show_export(), "Ctrl+E", "export-variant", short="Export"),
        None,
        Action("split", "Split into parts…", lambda w: w.show_split()),
        Action("merge", "Merge parts or copies…", lambda w: w.merging.choose_parts(), edits=True),
        Action("status", "Status…", lambda w: w.show_status()),
        None,
        Action("save", "Show where it is saved", lambda w: w.documents.save(), "Ctrl+S"),
        Action("save_as", "Save the project as…", lambda w: w.documents.save_as(), "Ctrl+Shift+S", edits=True),
        Action("close", "Close the project", lambda w: w.documents.close(), "Ctrl+W"),
        Action("quit", "Quit", lambda w: w.close(), "Ctrl+Q", needs=None),
    ],
}
# fmt: on
