# AMD GPUs.
