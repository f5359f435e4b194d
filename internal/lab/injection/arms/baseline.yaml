# The gateway watches, and changes nothing
mode: observe
