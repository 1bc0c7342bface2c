"""The words that say what a value is. A hyphen joins the words of a phrase."""

from typing import Literal

Topic = Literal["phone", "card", "national_id", "ip", "key", "password", "impersonal"]

NAMES: dict[Topic, str] = {
    "phone": """phone phones telephone tel fax cellphone landline hotline helpline whatsapp msisdn mobile-number
        cell-number contact-number caller-id teléfono telefono telefone telemóvel celular móvil téléphone tél telefon
        telefonnummer rufnummer handynummer telefoon telefoonnummer cellulare телефон тел 电话 手机 電話 携帯 전화""",
    "card": "card cards cc visa mastercard amex maestro tarjeta cartão carte carta karte kreditkarte 卡号 カード",
    "national_id": """ssn ssns social-security itin national-id national-identity national-identification tax-id
        taxpayer-id national-insurance nino ni-number nhs social-insurance passport id-card identity-card
        identity-number citizen-id personal-id dni cpf curp bsn burgerservicenummer pesel personnummer fødselsnummer
        henkilötunnus codice-fiscale sécurité-sociale steuer-id steueridentifikationsnummer idnr aadhaar aadhar nric
        tfn tax-file ppsn rijksregisternummer kimlik 身份证 マイナンバー 주민등록번호""",
    "ip": "ip ips ipv",
    "key": """secret api-key access-key secret-key private-key account-key signing-key encryption-key license-key
        licence-key api-token access-token auth-token refresh-token session-token security-token bearer
        authorization credential credentials""",
    "password": "password passwords passwd pwd passphrase passwort contraseña senha wachtwoord mot-de-passe",
    "impersonal": """order orders invoice invoices sku product item part model serial batch lot parcel shipment
        tracking waybill consignment ticket case ref reference transaction barcode ean gtin upc isbn imei version
        versions build release firmware section clause timestamp epoch total amount revenue sales balance price count
        rows hash checksum digest commit uuid primary-key foreign-key sort-key partition-key idempotency-key""",
}

# These have other senses too: "mobile revenue", "call volume", "sin impuestos".
HINTS: dict[Topic, str] = {
    "phone": """mobile mob cell call called calling ring dial text texted sms contact reach reached office desk ligue
        llame llamar fijo appelez portable handy mobil anrufen erreichbar bel my-number his-number her-number""",
    "national_id": "sin pan nie nif nir insee tin rut cpr hetu ahv avs pps rrn cnp oib",
    "ip": "address host server client gateway dns login",
    "key": "token key",
    "impersonal": "id ids",
}

# A label still points straight at its value across these.
LINKS = """number numbers no nr num nummer número numero numéro is are was as of the a an my his her their our your me
    us him them at on to or and value new home work primary file s de do da del du es é est ist lautet para al au
    unter basic"""
