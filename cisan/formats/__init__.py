"""Users' files and annotation tools, in and out."""
