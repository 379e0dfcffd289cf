"""For every frame: is it speech, and does a segment start or end there?"""
