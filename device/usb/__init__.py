"""What goes on a stick and comes off it: formats, keys, exports, backups and updates."""
