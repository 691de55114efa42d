"""The fields of an AMD SEV-SNP attestation report, and the firmware that each CPU must run."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from agentctl.posture.attest.trust import Unproved, require

_SIZE = 1184
_SIGNED = 0x2A0
_DEBUG, _MIGRATION_AGENT = 1 << 19, 1 << 18
_REPORTED, _COMMITTED, _LAUNCH = 0x180, 0x1E0, 0x1F0

# Which byte of a TCB version holds each patch level, under the names of AMD's key service.
_ZEN_3_AND_4 = {"bl": 0, "tee": 1, "snp": 6, "ucode": 7}
_LEVELS = {
    "Milan": _ZEN_3_AND_4,
    "Genoa": _ZEN_3_AND_4,
    "Turin": {"fmc": 0, "bl": 1, "tee": 2, "snp": 3, "ucode": 7},
}
_PRODUCTS = {"1901": "Milan", "1911": "Genoa", "19a0": "Genoa", "1a02": "Turin", "1a10": "Turin"}


class Floor(NamedTuple):
    """The lowest firmware levels that count as up to date for one CPU."""

    cpu: str
    """Family, model and stepping."""
    since: date
    snp: int
    ucode: int


# AMD publishes no signed status for firmware, only bulletins; a new one is a new row, oldest first.
# Milan has no row: its signing secret can be extracted, and then any level can be claimed.
FLOORS = (
    Floor("191101", date(2025, 3, 1), snp=0x17, ucode=0x54),  # Genoa; AMD-SB-3019
    Floor("191101", date(2026, 5, 1), snp=0x1C, ucode=0x56),  # Genoa; AMD-SB-3020, 3027 and 3034
    Floor("191102", date(2026, 5, 1), snp=0x1C, ucode=0x51),  # Genoa-X
    Floor("19a002", date(2026, 5, 1), snp=0x1C, ucode=0x1B),  # Bergamo and Siena
    Floor("1a0201", date(2026, 5, 1), snp=0x05, ucode=0x51),  # Turin
    Floor("1a1000", date(2026, 5, 1), snp=0x05, ucode=0x4E),  # Turin Dense
)


@dataclass(frozen=True)
class Report:
    """The fields of an SEV-SNP attestation report."""

    raw: bytes

    def __post_init__(self) -> None:
        require(len(self.raw) == _SIZE, f"a SEV-SNP report has {_SIZE} bytes, not {len(self.raw)}")

    @property
    def report_data(self) -> bytes:
        return self.raw[0x50:0x90]

    @property
    def measurement(self) -> bytes:
        return self.raw[0x90:0xC0]

    @property
    def cpu(self) -> str:
        """Family, model and stepping in hex; zeros in a report older than version 3."""
        return self.raw[0x188:0x18B].hex()

    @property
    def product(self) -> str:
        if product := _PRODUCTS.get(self.cpu[:4]):
            return product
        raise Unproved(f"the report names no AMD CPU that this release knows ({self.cpu})")

    @property
    def signed(self) -> bytes:
        return self.raw[:_SIGNED]

    @property
    def signature(self) -> tuple[int, int]:
        return self._number(_SIGNED, 72), self._number(_SIGNED + 72, 72)

    def chip_id(self, product: str) -> bytes:
        return self.raw[0x1A0 : 0x1A8 if product == "Turin" else 0x1E0]

    def levels(self, product: str, offset: int = _REPORTED) -> dict[str, int]:
        return {name: self.raw[offset + at] for name, at in _LEVELS[product].items()}

    def check_policy(self) -> None:
        policy = self._number(0x08, 8)
        require(not policy & _DEBUG, "the enclave allows debugging, so its host can read its memory")
        require(not policy & _MIGRATION_AGENT, "the enclave allows a migration agent to export its memory")
        require(self._number(0x30, 4) == 0, "the report comes from a less privileged level than VMPL 0")

    def check_firmware(self, product: str, today: date) -> None:
        floors = [floor for floor in FLOORS if floor.cpu == self.cpu and floor.since <= today]
        require(floors, f"no firmware for this {product} CPU ({self.cpu}) is known to be safe")
        floor = floors[-1]
        # A host can roll back to the committed version, and a guest may have started on an older one.
        for offset in (_REPORTED, _COMMITTED, _LAUNCH):
            levels = self.levels(product, offset)
            require(
                levels["snp"] >= floor.snp and levels["ucode"] >= floor.ucode,
                f"the platform's firmware is out of date: SNP {levels['snp']} and microcode "
                f"{levels['ucode']}, where {floor.snp} and {floor.ucode} are needed",
            )

    def _number(self, offset: int, size: int) -> int:
        return int.from_bytes(self.raw[offset : offset + size], "little")
