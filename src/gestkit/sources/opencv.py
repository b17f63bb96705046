"""OpenCV with its log off, since whatever matters in it is raised as an error. Import this only where it is used."""

import os

import cv2

__all__ = ["cv2"]

if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # Before OpenCV 4.13 the function is at the top level.
