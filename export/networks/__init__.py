"""The networks. Each takes uint8 pictures. Backbones and parts named `trunk` become int8."""
