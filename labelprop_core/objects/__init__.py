"""Identity: dividing the pixels of classes with objects among objects, after the classes are known."""
