"""The workbench: from labelled pictures to a bundle."""
