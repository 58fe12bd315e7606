"""ROS messages and bags: conversion, writing, reading and replay."""
