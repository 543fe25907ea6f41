"""The simulator: a phantom cervix, or photographs, behind the real parts' interfaces."""
