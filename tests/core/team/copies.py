"""Copies of a small project, and what they show, by names that do not depend on a copy's own ids."""

import shutil

import numpy as np

from labelprop_core import UNTOUCHED, VOID, Project, plan_merge
from tests.core.project.support import blank_source


def copy_of(project, name):
    """Made as `cp` would make it, while the project is open."""
    path = shutil.copy(project.path, project.path.with_name(f"{name}.labelprop"))
    return Project.open(path, blank_source(len(project.source), project.source.size))


def merge(project, *others, take=None, join_objects=False):
    """Returns the conflicts."""
    with plan_merge(project, [other.path for other in others], take=take, join_objects=join_objects) as plan:
        if not plan.unresolved:
            plan.apply()
        return plan.conflicts


def named(now, labels):
    names = {each.id: each.name for each in now.classes} | {UNTOUCHED: "", VOID: "void"}
    return np.array([names[each] for each in labels.ravel().tolist()], object).reshape(labels.shape)


def strokes(project, index):
    """Each pixel's class name, or an empty one."""
    now = project.snapshot()
    painted = now.strokes(index)
    return np.full(now.source.size, "", object) if painted is None else named(now, painted)


def class_id(project, name):
    return next(each.id for each in project.snapshot().classes if each.name == name)
