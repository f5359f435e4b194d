# The default profile
profile: balanced
