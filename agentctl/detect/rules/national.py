"""National identifiers. A shape that ordinary numbers share needs its context words."""

from agentctl.detect.fields.names import LICENCE, PASSPORT
from agentctl.detect.rules.rule import Rule, standing_alone, valid_as

PLATE = (
    r"(?:licen[cs]e|number) plate|plate|vehicle|kennzeichen|immatriculation|matrícula|targa|kenteken|plaka"
)
_VAT = r"vat|ust id(?:nr)?|iva|tva|btw"


def _id(id_: str, about: str, shape: str, check: str = "", context: str = "", *, on: bool = True) -> Rule:
    """`check` names modules of python-stdnum."""
    valid = valid_as(*check.split()) if check else None
    return Rule(id_, "account_number", about, rf"\b(?:{shape})\b", context, standing_alone, valid, on)


def _off(id_: str, about: str, shape: str, check: str = "", context: str = "") -> Rule:
    """Off by default: it names a firm or a place and not a person, or its shape proves too little."""
    return _id(id_, about, shape, check, context, on=False)


_THREE_THREES = r"\d{3}[ .-]?\d{3}[ .-]?\d{3}"

RULES = [
    _id("ABA_ROUTING_NUMBER", "US bank routing number", r"\d{9}", "us.rtn", "routing|aba"),
    _id("AR_DNI", "Argentine identity number", r"\d\d\.?\d{3}\.?\d{3}", "ar.dni", "dni"),
    _id("AR_CUIT", "Argentine tax number", r"\d\d-?\d{8}-?\d", "ar.cuit", "cui[tl]"),
    _id("AT_SVNR", "Austrian social insurance number", r"\d{4} ?\d{6}", "at.vnr", "svnr|sv nummer"),
    _off("AU_ABN", "Australian business number", rf"\d\d ?{_THREE_THREES}", "au.abn", "abn"),
    _off("AU_ACN", "Australian company number", _THREE_THREES, "au.acn", "acn"),
    _id("AU_MEDICARE", "Australian Medicare number", r"[2-6]\d{3} ?\d{5} ?\d", context="medicare"),
    _id("AU_TFN", "Australian tax file number", _THREE_THREES, "au.tfn", "tfn|tax file"),
    _id("BE_NATIONAL_NUMBER", "Belgian national number", r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d", "be.nn be.bis"),
    _id("BG_EGN", "Bulgarian personal number", r"\d{10}", "bg.egn", "egn|егн"),
    _off("BR_CNPJ", "Brazilian company number", r"\d\d\.\d{3}\.\d{3}/\d{4}-\d\d", "br.cnpj"),
    _id("BR_CPF", "Brazilian taxpayer number", r"\d{3}\.\d{3}\.\d{3}-\d\d", "br.cpf"),
    _off("CA_POSTAL_CODE", "Canadian postal code", r"[A-CEGHJ-NPR-TVXY]\d[A-Z] ?\d[A-Z]\d"),
    _id("CA_SIN", "Canadian social insurance number", _THREE_THREES, "ca.sin", "sin|nas|social insurance"),
    _id("CH_AHV", "Swiss AHV number", r"756[. ]?\d{4}[. ]?\d{4}[. ]?\d\d", "ch.ssn"),
    _id("CL_RUT", "Chilean identity number", r"\d\d?\.\d{3}\.\d{3}-[\dkK]", "cl.rut"),
    _id(
        "CN_RESIDENT_ID",
        "Chinese resident number",
        r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]",
        "iso7064.mod_11_2",
    ),
    _id("CZ_BIRTH_NUMBER", "Czech or Slovak birth number", r"\d{6}/?\d{3,4}", "cz.rc", "rodné číslo|rč"),
    _off("DE_BSNR", "German medical practice number", r"\d{9}", context="bsnr|betriebsstättennummer"),
    _id("DE_FUEHRERSCHEIN", "German driving licence", r"[A-Z0-9]\d\d[A-Z0-9]{6}\d[A-Z0-9]", context=LICENCE),
    _off("DE_HANDELSREGISTER", "German trade register number", r"HR[AB] ?\d{1,6}"),
    _id("DE_HEALTH_INSURANCE", "German health insurance number", r"[A-Z]\d{9}", context="kvnr|krankenkasse"),
    _id("DE_ID_CARD", "German identity card", r"[L-Y][0-9C-Z]{7}\d\d?", context="(?:personal)?ausweis"),
    _id("DE_KFZ", "German number plate", r"[A-Z]{1,3}[ -][A-Z]{1,2}[ -]?\d{1,4}[EH]?", context=PLATE),
    _id("DE_LANR", "German doctor's number", r"\d{9}", context="lanr|arztnummer"),
    _id("DE_PASSPORT", "German passport", r"[C-K][0-9C-Z]{7}\d", context=PASSPORT),
    _off("DE_PLZ", "German postal code", r"\d{5}", context="plz|postleitzahl"),
    _id(
        "DE_SOCIAL_SECURITY",
        "German pension number",
        r"\d\d ?[0-3]\d[01]\d{3} ?[A-Z] ?\d{3}",
        context="rvnr|sv",
    ),
    _id("DE_TAX_ID", "German tax id", rf"\d\d ?{_THREE_THREES}", "de.idnr", "steuer id|idnr|tin"),
    _id("DE_TAX_NUMBER", "German tax number", r"\d{2,3}/\d{3,4}/\d{4,5}", "de.stnr", "steuernummer|st nr"),
    _off("DE_VAT_ID", "German VAT number", r"DE ?\d{9}", "de.vat"),
    _id("DK_CPR", "Danish personal number", r"\d{6}-?\d{4}", "dk.cpr", "cpr"),
    _id("EE_PERSONAL_CODE", "Estonian personal code", r"[1-6]\d{10}", "ee.ik", "isikukood"),
    _id("ES_NIE", "Spanish foreigner's number", r"[XYZ]-?\d{7}-?[A-Z]", "es.nie"),
    _id("ES_NIF", "Spanish DNI or NIF", r"\d\d\.?\d{3}\.?\d{3}-?[A-Z]", "es.dni"),
    _id("ES_PASSPORT", "Spanish passport", r"[A-Z]{3}\d{6}", context=PASSPORT),
    _off("EU_VAT", "EU VAT number", r"[A-Z]{2} ?[0-9A-Z]{8,12}", "eu.vat", _VAT),
    _id("FI_PERSONAL_IDENTITY_CODE", "Finnish identity code", r"\d{6}[-A]\d{3}[0-9A-Y]", "fi.hetu"),
    _id(
        "FR_NIR",
        "French social security number",
        r"[12] ?\d\d ?[01]\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d",
        "fr.nir",
    ),
    _id("FR_TAX_ID", "French tax number", rf"[0-3]\d ?\d\d ?{_THREE_THREES}", "fr.nif", "fiscal|spi"),
    _id("GR_AMKA", "Greek social security number", r"\d{11}", "gr.amka", "amka|αμκα"),
    _id("HR_OIB", "Croatian personal number", r"\d{11}", "hr.oib", "oib"),
    _id("ID_NIK", "Indonesian identity number", r"\d{16}", "id.nik", "nik|ktp"),
    _id("IE_PPS", "Irish personal number", r"\d{7}[A-W][A-W]?", "ie.pps", "ppsn?"),
    _id("IL_ID_NUMBER", "Israeli identity number", r"\d{8}-?\d", "il.idnr", "teudat zehut|זהות"),
    _id(
        "IN_AADHAAR",
        "Indian Aadhaar number",
        r"[2-9]\d{3}[ -]?\d{4}[ -]?\d{4}",
        "in_.aadhaar",
        "aadhaa?r|uidai",
    ),
    _off("IN_GSTIN", "Indian GST number", r"\d\d[A-Z]{5}\d{4}[A-Z][1-9A-Z]Z[0-9A-Z]", "in_.gstin"),
    _id("IN_PAN", "Indian tax account number", r"[A-Z]{5}\d{4}[A-Z]", "in_.pan"),
    _id("IN_PASSPORT", "Indian passport", r"[A-Z][1-9]\d ?\d{4}[1-9]", context=PASSPORT),
    _id(
        "IN_VEHICLE_REGISTRATION", "Indian number plate", r"[A-Z]{2} ?\d\d ?[A-Z]{1,3} ?\d{4}", context=PLATE
    ),
    _id("IN_VOTER", "Indian voter number", r"[A-Z]{3}\d{7}", context="voter"),
    _id("IS_KENNITALA", "Icelandic personal number", r"\d{6}-?\d{4}", "is_.kennitala", "kennitala"),
    _id(
        "IT_DRIVER_LICENSE",
        "Italian driving licence",
        r"[A-Z]{2}\d{7}[A-Z]|U1[A-Z0-9]{7}[A-Z]",
        context=LICENCE,
    ),
    _id("IT_FISCAL_CODE", "Italian fiscal code", r"[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\w{3}[A-Z]"),
    _id(
        "IT_IDENTITY_CARD",
        "Italian identity card",
        r"[A-Z]{2} ?\d{5}(?:\d\d|[A-Z]{2})",
        context="identità|cie",
    ),
    _id("IT_PASSPORT", "Italian passport", r"[A-Z]{2}\d{7}", context=PASSPORT),
    _off("IT_VAT_CODE", "Italian VAT number", r"(?:IT)?\d{11}", "it.iva", _VAT),
    _id(
        "JP_MY_NUMBER",
        "Japanese individual number",
        r"\d{4} ?\d{4} ?\d{4}",
        "jp.in_",
        "マイナンバー|個人番号",
    ),
    _off("KR_BRN", "Korean business number", r"\d{3}-\d\d-\d{5}", "kr.brn"),
    _id(
        "KR_DRIVER_LICENSE",
        "Korean driving licence",
        r"[12]\d-\d\d-\d{6}-\d\d",
        context=f"{LICENCE}|운전면허",
    ),
    _id("KR_FRN", "Korean foreigner's number", r"\d\d[01]\d[0-3]\d-[5-8]\d{6}", context="frn|외국인"),
    _id("KR_PASSPORT", "Korean passport", r"[MSROD]\d{3}[A-Z\d]\d{4}", context=f"{PASSPORT}|여권"),
    _id("KR_RRN", "Korean resident number", r"\d\d[01]\d[0-3]\d-[1-4]\d{6}", "kr.rrn"),
    _id("MEDICAL_LICENSE", "US DEA number", r"[A-Z][A-Z9]\d{7}", context="dea|medical licen[cs]e"),
    _id("MX_CURP", "Mexican population code", r"[A-Z]{4}\d{6}[HM][A-Z]{5}[0-9A-Z]\d", "mx.curp"),
    _id("MX_RFC", "Mexican tax number", r"[A-Z]{4}\d{6}[0-9A-Z]{3}", "mx.rfc", "rfc"),
    _id("MY_NRIC", "Malaysian identity number", r"\d{6}-\d\d-\d{4}", "my.nric"),
    _id("NG_NIN", "Nigerian identity number", r"\d{11}", "verhoeff", "nin|nimc"),
    _id("NG_VEHICLE_REGISTRATION", "Nigerian number plate", r"[A-Z]{3}[ -]?\d{3}[A-Z]{2}", context=PLATE),
    _id("NL_BSN", "Dutch citizen number", rf"{_THREE_THREES}|\d{{4}}\.\d\d\.\d{{3}}", "nl.bsn", "bsn"),
    _id(
        "NO_BIRTH_NUMBER", "Norwegian birth number", r"\d{6} ?\d{5}", "no.fodselsnummer", "fødselsnummer|fnr"
    ),
    _id("NZ_IRD", "New Zealand tax number", r"\d{2,3}-?\d{3}-?\d{3}", "nz.ird", "ird"),
    _id("PH_PASSPORT", "Philippine passport", r"[A-Z]\d{7}[A-Z]", context=PASSPORT),
    _id("PH_TIN", "Philippine tax number", r"\d{3}-\d{3}-\d{3}(?:-\d{3})?", context="tin|bir"),
    _id("PH_UMID", "Philippine UMID", r"\d{4}-?\d{7}-?\d", context="umid|crn"),
    _id("PK_CNIC", "Pakistani identity number", r"\d{5}-\d{7}-\d", "pk.cnic"),
    _id("PL_PESEL", "Polish personal number", r"\d{11}", "pl.pesel", "pesel"),
    _id("PT_NIF", "Portuguese tax number", _THREE_THREES, "pt.nif", "nif|contribuinte"),
    _id("RO_CNP", "Romanian personal number", r"[1-8]\d{12}", "ro.cnp", "cnp"),
    _id("RU_INN", "Russian tax number", r"\d{12}", "ru.inn", "inn|инн"),
    _off("SE_ORGANISATIONSNUMMER", "Swedish company number", r"\d\d[2-9]\d{3}-\d{4}", "se.orgnr"),
    _id(
        "SE_PERSONNUMMER",
        "Swedish personal number",
        r"(?:19|20)?\d\d[01]\d[0-3]\d-\d{4}",
        "se.personnummer",
        "personnummer|pnr",
    ),
    _id("SG_NRIC_FIN", "Singapore identity number", r"[STFGM]\d{7}[A-Z]"),
    _off("SG_UEN", "Singapore entity number", r"\d{8,9}[A-Z]|[RST]\d\d[A-Z]{2}\d{4}[A-Z]", "sg.uen"),
    _id("TH_TNIN", "Thai identity number", r"\d-\d{4}-\d{5}-\d\d-\d", "th.pin"),
    _id("TR_LICENSE_PLATE", "Turkish number plate", r"[0-8]\d ?[A-Z]{1,3} ?\d{2,4}", context=PLATE),
    _id("TR_NATIONAL_ID", "Turkish identity number", r"[1-9]\d{10}", "tr.tckimlik", "kimlik|tckn"),
    _id(
        "UK_DRIVING_LICENCE", "UK driving licence", r"[A-Z][A-Z9]{4}\d[0156]\d[0-3]\d\d[A-Z][A-Z9]\d[A-Z]{2}"
    ),
    _id("UK_NHS", "UK NHS number", r"\d{3}[ -]?\d{3}[ -]?\d{4}", "gb.nhs", "nhs"),
    _id(
        "UK_NINO",
        "UK national insurance number",
        r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]",
    ),
    _id("UK_PASSPORT", "UK passport", r"\d{9}", context=PASSPORT),
    _off("UK_POSTCODE", "UK postcode", r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"),
    _id("UK_VEHICLE_REGISTRATION", "UK number plate", r"[A-Z]{2}\d\d ?[A-Z]{3}", context=PLATE),
    _id(
        "US_BANK_NUMBER", "US bank account number", r"\d{8,17}", context="bank account|checking account|acct"
    ),
    _off("US_CLAIM_NUMBER", "US insurance claim", r"[A-Z]{0,4}-?\d{6,15}", context="claim"),
    _id("US_DRIVER_LICENSE", "US driving licence", r"[A-Z]{0,2}\d[\d-]{4,16}\d", context=LICENCE),
    _id("US_HEALTH_INSURANCE_MEMBER_ID", "US health plan member", r"[A-Z]{1,4}\d{6,14}", context="member id"),
    _id("US_ITIN", "US taxpayer number", r"9\d\d-\d\d-\d{4}", "us.itin"),
    _id("US_MBI", "US Medicare number", r"\d[A-Z]\w\d-?[A-Z]\w\d-?[A-Z]{2}\d\d", context="mbi|medicare"),
    _off("US_NPI", "US care provider number", r"[12]\d{9}", context="npi"),
    _id("US_PASSPORT", "US passport", r"[A-Z]\d{8}", context=PASSPORT),
    _off("US_PRESCRIPTION_NUMBER", "US prescription", r"(?:RX-?)?\d{6,12}", context="rx|prescription"),
    _off(
        "US_PRIOR_AUTHORIZATION_NUMBER",
        "US prior authorisation",
        r"[A-Z]{0,4}-?\d{6,15}",
        context="prior auth\\w*",
    ),
    _off("US_PROVIDER_TAX_ID", "US employer number", r"\d\d-\d{7}", "us.ein", "ein|tax id"),
    _off("US_REFERRAL_NUMBER", "US referral", r"[A-Z]{0,4}-?\d{6,15}", context="referral"),
    _id("US_SSN", "US social security number", r"\d{3}-\d\d-\d{4}", "us.ssn"),
    _id("US_SSN", "", r"\d{3}[ .-]?\d\d[ .-]?\d{4}", context="ssn|social security"),
    _off("ZA_COMPANY_REGISTRATION", "South African company number", r"(?:19|20)\d\d/\d{6}/\d\d"),
    _id("ZA_DRIVER_LICENSE", "South African driving licence", r"\d{8}[A-Z0-9]{4}", context=LICENCE),
    _id("ZA_ID_NUMBER", "South African identity number", r"\d{13}", "za.idnr", "id number|identity|sa id"),
    _id("ZA_INCOME_TAX_NUMBER", "South African tax number", r"[0-39]\d{9}", "za.tin", "sars|income tax"),
    _id(
        "ZA_LICENSE_PLATE",
        "South African number plate",
        r"[A-Z]{2,3} ?\d{2,3} ?[A-Z]{0,2} ?(?:GP|ZN|MP)",
        context=PLATE,
    ),
    _off("ZA_MOBILE_NUMBER", "South African mobile number", r"0[6-8]\d ?\d{3} ?\d{4}"),
    _id("ZA_PASSPORT", "South African passport", r"[ADMT]\d{8}", context=PASSPORT),
    _off("ZA_TELEPHONE_NUMBER", "South African landline", r"0[1-5]\d ?\d{3} ?\d{4}"),
    _id(
        "ZA_TRAFFIC_REGISTER_NUMBER",
        "South African traffic number",
        r"\d{13}",
        context="traffic register|trn",
    ),
    _off("ZA_VAT_NUMBER", "South African VAT number", r"4\d{9}", context=_VAT),
]
