"""Dates of birth. Other dates about people are left to the model."""

from agentctl.detect.rules.records import BIRTH_FIELDS
from agentctl.detect.rules.rule import Rule, standing_alone

_MONTH = (
    r"(?i:jan|feb|fév|fev|mar|mär|maa|apr|avr|abr|ma[iyg]|mei|jun|jul|jui|giu|lug|aug|aoû|ago|se[pt]|o[ckut]t|nov"
    r"|d[eéi][cz]|ene|gen)[a-zçéû]*\.?"
)
DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?(?:\.|st|nd|rd|th|er)? (?:of |de )?{_MONTH},? (?:de )?\d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
)
_BORN = r"born|geboren|geb|née? le|nacid[oa]|nació|nat[oa] il|nascid[oa]|nasceu"

RULES = [
    Rule(
        "DATE_OF_BIRTH",
        "private_date",
        "date that the text calls a birth date",
        rf"\b(?:{DATE})\b",
        f"{BIRTH_FIELDS}|{_BORN}",
        standing_alone,
    ),
    Rule("DATE_TIME", "private_date", "any date", rf"\b(?:{DATE})\b", default=False),
]
