"""Which columns are taken to hold personal data."""

from random import Random

import pytest
from stdnum import luhn
from stdnum.pl import pesel

from apps.checks.personal.columns import tag_by_name, tag_by_values

AREA_CODES = [206, 212, 305, 312, 404, 415, 503, 617, 702, 808, 919]


@pytest.mark.parametrize(
    ("tag", "holds", "names"),
    [
        ("email", "text", "email,E-Mail,contactEmail,Email Address,EMAIL_2,custemail,email_to"),
        ("phone", "text", "phone,Fax,HomePhone,phone_home,tel_no,mobile,phone_e164,workphone,teléfono"),
        ("phone", "integer", "phone_number,mobile_number"),
        ("national_id", "text", "ssn,customerSSN,Passport No,tax_id,national_id,drivers_license_number"),
        ("card", "text", "card_number,CreditCard,cvv"),
        ("iban", "text", "iban,payee_iban"),
        ("key", "text", "password,password_hash,apiKey,reset_token,client_secret"),
        ("birth_date", "date", "birth_date,DateOfBirth,dob,birthday"),
        ("address", "text", "address,address2,BillingAddress,address_line_1,street"),
        ("ip", "text", "ip,last_login_ip,IPAddress,client_ipv4,remote_addr"),
        ("salary", "amount", "salary,AnnualSalary,salary_usd,hourly_wage"),
        (None, "text", "country,city,postal_code,first_name,name,zip,ship,tip,hotel,headphone,voicemail,halifax"),
        (None, "text", "has_phone,email_status,phone_type,card_type,address_id,web_address,salary_band,customer_key"),
        (None, "text", "birth_country,next_page_token,phone_usd,secretary,number,,%"),
        (None, "integer", "email_count,email,num_emails,address,address_id,tax_id,token,input_tokens,mobile,card_id"),
        (None, "amount", "amount,tax,credit_card,avg_salary,phone_amount"),
        (None, "date", "hire_date,email_verified_at,password_changed,last_email"),
    ],
)
def test_a_name_tags_a_column_only_if_it_names_the_thing_itself(tag, holds, names):
    assert {name: tag_by_name(name, holds) for name in names.split(",")} == dict.fromkeys(names.split(","), tag)


def column(make, size=60, seed=0):
    random = Random(seed)
    return {str(make(random)) for _ in range(size)}


def ssn(random):
    return f"{random.randint(1, 665):03}-{random.randint(1, 99):02}-{random.randint(1, 9999):04}"


def polish_id(random):
    start = (
        f"{random.randint(0, 99):02}{random.randint(1, 12):02}{random.randint(1, 28):02}{random.randint(0, 9999):04}"
    )
    return start + pesel.calc_check_digit(start)


def card(random):
    start = f"4{random.randrange(10**14):014}"
    return start + luhn.calc_check_digit(start)


@pytest.mark.parametrize(
    ("tag", "make"),
    [
        ("national_id", ssn),
        ("national_id", lambda random: int(ssn(random).replace("-", ""))),
        ("national_id", lambda random: int(polish_id(random))),
        ("card", card),
        ("phone", lambda random: f"{random.choice(AREA_CODES)}736{random.randrange(10_000):04}"),
        ("email", lambda random: f"user{random.random()}@example.com"),
        (
            "email",
            lambda random: f"Parcel {random.random()} is late." + " Ask ana@example.com." * (random.random() < 0.2),
        ),
        ("ip", lambda random: f'{{"seen": "84.12.{random.randrange(255)}.7"}}'),
        ("birth_date", lambda random: f'{{"plan": "gold", "dateOfBirth": "19{random.randint(10, 99)}-01-02"}}'),
    ],
)
def test_values_tag_a_column_whose_name_says_nothing(tag, make):
    assert tag_by_values("c7", column(make)) == tag


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("c7", lambda random: 100_200_300 + random.randrange(5000)),
        ("c7", lambda random: 1_701_000_000 + random.randrange(10**7)),
        ("c7", lambda random: 1_701_000_000_000 + random.randrange(10**10)),
        ("c7", lambda random: 20240100 + random.randint(1, 28)),
        ("c7", lambda random: int(10 ** random.uniform(6, 9))),
        ("c7", lambda random: random.randrange(10**9, 10**10)),
        ("c7", lambda random: random.randrange(4 * 10**15, 5 * 10**15)),
        ("c7", lambda random: f"{random.randrange(10**8):08}{random.choice('ABCDEFGH')}"),
        ("c7", lambda random: f'{{"email_count": {random.randrange(99)}, "phone": null, "email": ""}}'),
        ("user_id", lambda random: random.randrange(10**8, 6 * 10**8)),
        ("population", lambda random: int(10 ** random.uniform(4, 9.1))),
        ("customer_key", lambda random: random.randbytes(16).hex()),
        ("app_version", lambda random: f"4.112.0.{random.randrange(200)}"),
    ],
)
def test_ids_amounts_and_times_are_not_tagged(name, make):
    assert {tag_by_values(name, column(make, size, seed)) for seed in range(10) for size in (8, 60)} == {None}


def test_one_value_is_enough_if_its_form_is_distinctive_and_none_tags_nothing():
    assert [tag_by_values("c7", values) for values in (["536-90-4399"], ["536904399"], [])] == [
        "national_id",
        None,
        None,
    ]
