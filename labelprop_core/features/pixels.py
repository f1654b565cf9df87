"""Pictures as pretrained models take them."""

import cv2
import numpy as np

from ..labels.arrays import Picture, Size

IMAGENET_MEAN, IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255


def resized(picture: Picture, size: Size) -> Picture:
    """The picture at (height, width), averaged where it shrinks."""
    shrinking = size[0] <= picture.shape[0] and size[1] <= picture.shape[1]
    return cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
