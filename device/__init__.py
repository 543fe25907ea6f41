"""The program that runs on the device. It never imports torch."""
