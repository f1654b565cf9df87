from .journal import Topic as Topic
