"""Every kind of edit, chosen by a random generator."""

from contextlib import suppress
from random import Random

from labelprop_core.labels.arrays import VOID
from labelprop_core.project import Project
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import blank_source, block, halves, worked

FRAMES = 9


def random_edit(project, random, deliveries):
    """Make at most one change. `deliveries` holds the work of runs that are under way."""
    ids = [entry.id for entry in project.snapshot().classes] or [1]
    frame, other_frame = random.randrange(FRAMES), random.randrange(FRAMES)
    one, other = random.choice(ids), random.choice(ids)
    region = block(random.randrange(10), random.randrange(10), random.randint(1, 10), random.randint(1, 20))

    numbers = [*project.snapshot().tracks] or [1]
    number, other_number = random.choice(numbers), random.choice(numbers)
    own_class = project.snapshot().layout.painted_objects.get(number, one)

    comments = sorted(project.snapshot().comments, key=lambda each: (each.frame, each.text, each.time))
    comment = random.choice([each.id for each in comments] or [1])

    def start(run):
        deliveries.extend(worked(run))

    edits = [
        (12, lambda: deliveries and project.deliver(deliveries.pop(0)) and project.save()),
        (6, lambda: project.paint(frame, region, random.choice([one, other, VOID]), only_void=random.random() < 0.2)),
        (2, lambda: project.set_keyframe(frame, halves(one, other))),
        (2, lambda: project.paint(frame, region, one, grows=False)),
        (2, lambda: project.scribble(frame, region, one)),
        (1, lambda: start(project.update())),
        (1, lambda: project.fill(frame, halves(one, other))),
        (2, lambda: start(project.advance(frame, random.choice([-2, 2])))),
        (1, lambda: start(project.propagate(range(frame, FRAMES), redo=random.random() < 0.5))),
        (1, lambda: start(project.fill_between(frame))),
        (1, lambda: start(project.refresh_stale())),
        (1, lambda: project.import_keyframes(project.prepare_keyframes({frame: halves(one, 7), 0: halves()}))),
        (1, lambda: project.take_back(frame, random.choice([region, None]))),
        (1, lambda: project.accept(frame)),
        (1, lambda: project.delete_keyframe(frame)),
        (1, lambda: project.copy_keyframe(frame, other_frame)),
        (1, lambda: project.make_touch_up(frame)),
        (1, lambda: project.make_keyframe(frame)),
        (1, lambda: project.add_class(f"thing {frame}")),
        (1, lambda: project.rename_class(one, f"name {frame}")),
        (1, lambda: project.recolour_class(one, (frame, 0, 0))),
        (1, lambda: random.choice([project.lock_class, project.hide_class])(one, random.random() < 0.5)),
        (1, lambda: project.merge_class(one, other) if frame % 2 else project.delete_class(one)),
        (1, lambda: random.choice([project.add_cut, project.remove_cut])(frame)),
        (1, lambda: project.set_reviewed([frame, other_frame], random.random() < 0.7)),
        (3, lambda: project.paint(frame, region, one, number=project.new_object_number(), grows=frame % 2)),
        (1, lambda: project.scribble(frame, region, one, project.new_object_number())),
        (1, lambda: project.replace_object(frame, region, own_class, number)),
        (1, lambda: project.set_class_has_objects(one, random.random() < 0.7)),
        (1, lambda: random.choice([project.lock_object, project.hide_object])(number, random.random() < 0.4)),
        (1, lambda: project.confirm_objects(*project.snapshot().tracks.found)),
        (1, lambda: project.change_object_class(number, one) if frame % 3 else project.delete_object(number)),
        (1, lambda: project.merge_objects(number, other_number)),
        (1, lambda: project.split_object(number, frame)),
        (1, lambda: project.swap_objects(number, other_number, frame)),
        (1, lambda: project.set_reviewed(range(frame, FRAMES))),
        (2, lambda: random.choice([project.take_proposals, project.leave_proposals])(range(frame, FRAMES))),
        (1, lambda: project.send_back(range(frame, other_frame + 1), f"again {len(comments)}")),
        (1, lambda: project.add_comment(frame, f"look {len(comments)}", (3, 4), number * (frame % 2))),
        (1, lambda: project.reply(comment, "done") if frame % 2 else project.resolve_comment(comment, frame > 2)),
        (0.5, lambda: project.delete_comment(comment)),
        (1, lambda: project.add_drafts(project.prepare_drafts({frame: halves(one, 8), 4: halves()}, "model"))),
        (1, lambda: project.clear_drafts(random.choice([None, [frame]]))),
        (0.5, lambda: project.lock_class_list(frame < 3)),
        (2, project.undo),
        (1, project.redo),
    ]
    weights, actions = zip(*edits, strict=True)
    with suppress(LabelPropError):
        random.choices(actions, weights)[0]()


def edit_for_ever(path, seed):
    """Yield the project after each edit. It is closed and opened again now and then."""
    random = Random(seed)
    while True:
        with Project.open(path, blank_source(FRAMES)) as project:
            deliveries = []
            for _ in range(20):
                random_edit(project, random, deliveries)
                yield project
