"""Subchannels coupled by crossflow, on the single channel's cell and wall kernels. A tube run imports none of it."""
