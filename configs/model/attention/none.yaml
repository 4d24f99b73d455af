# @package model
# No attention
attention: null
