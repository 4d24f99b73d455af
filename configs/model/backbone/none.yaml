# @package model
# No message passing, for GPS
backbone: null
