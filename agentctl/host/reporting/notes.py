"""What an operator should know of a host although it is no fault."""

import os
from pathlib import Path

FILTER_OFF = "The PII filter is off: providers see real values. Turn it on with `agentctl pii-filter set`."
NO_SYSTEMD = "Under --root no unit is started or stopped: run an agent with `agentctl agent run NAME`."
DETECTOR_CORES = 4
LEAST_FREE_BYTES = 4 << 20


def too_few_cores() -> str | None:
    cores = len(os.sched_getaffinity(0))
    if cores >= DETECTOR_CORES:
        return None
    return (
        f"The detector is sized for {DETECTOR_CORES} cores and this host has {cores}: it works, more slowly."
    )


def stopped(agent: str) -> str:
    return f"Agent {agent} was stopped by hand, and stays so until `agentctl agent start {agent}`."


def full_disk(folder: Path) -> str | None:
    """Whether a user other than root is out of space or inodes there. Nothing, if this user cannot tell."""
    try:
        disk = os.statvfs(folder)
    except OSError:
        return None
    if disk.f_blocks and (free := disk.f_bavail * disk.f_frsize) < LEAST_FREE_BYTES:
        return f"the disk of {folder} is full, with {free >> 10:,} KiB free"
    return (
        f"the disk of {folder} is full: it has no inode free" if disk.f_files and not disk.f_favail else None
    )
