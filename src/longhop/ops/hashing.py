"""Random numbers that are a function of a key, and so the same on any device and in any batch."""

from torch import Tensor

# A key is an int64. Kernels compile these functions for single numbers.


def derive[Key: (Tensor, int)](key: Key, number: Key | int) -> Key:
    """A key's `number`-th offspring, by SplitMix64's mixer (Steele et al. 2014), signed."""
    x = (key * -0x61C8864680B583EB) ^ number
    x = (x ^ (x >> 30 & 2**34 - 1)) * -0x40A7B892E31B1A47
    x = (x ^ (x >> 27 & 2**37 - 1)) * -0x6B2FB644ECCEEE15
    return x ^ (x >> 31 & 2**33 - 1)


def below[Key: (Tensor, int)](key: Key, count: Key | int) -> Key:
    """Uniform on 0..count − 1, for a count of at most 2³¹."""
    return (key >> 32 & 2**31 - 1) * count >> 31
