"""The record: run folders, policy files, bags and their replay."""
