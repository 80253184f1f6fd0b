"""Declares an old release."""

from setuptools import setup

setup(name="pictures", install_requires=["numpy", "tensorflow>=1.14,<2.0"])
