"""Imports LIBRARY from the image, before the student's folder can offer a module that it needs."""
import sys

folders = sys.path[:]
sys.path[:] = [folder for folder in folders if folder]
try:
    __import__(globals()["LIBRARY"])
except Exception:
    pass  # the student's own import reports it
sys.path[:] = folders
