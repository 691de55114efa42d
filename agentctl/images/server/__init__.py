"""The image service, the only code that decodes pictures. It needs the extra named `images`."""
