# The strict profile
profile: strict
