"""What the guards cannot keep out of a transcript, as `status` says it."""

NOTE = (
    "Credentials that remain on disk: Claude Code's transcript keeps the output of a failed tool call, and "
    "both runtimes keep what a person types and the overflow files of long output. Providers see none of "
    "them; `agentctl guard log` lists each such call."
)
