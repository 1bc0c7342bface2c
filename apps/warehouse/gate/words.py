"""The words that the gate knows.

The functions are those that only calculate, on their arguments, the clock or chance. What is left out reads tables,
files, settings or the catalogue, runs SQL from a string, sleeps, locks or writes.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHARED = _names("""
    avg count max min sum string_agg
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
    abs acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 mod pi pow power
    radians random round sign sin sinh sqrt tan tanh trunc
    coalesce nullif concat concat_ws format length like lower ltrim octet_length replace rtrim substr substring trim
    unistr upper date time
    json json_array json_array_length json_each json_object jsonb jsonb_each jsonb_set jsonb_insert
""")

POSTGRESQL_FUNCTIONS = _SHARED | _names("""
    any_value array_agg bit_and bit_or bit_xor bool_and bool_or corr covar_pop covar_samp every grouping mode
    percentile_cont percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2
    regr_slope regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp var_pop var_samp variance

    acosd asind atan2d atand cbrt cosd cot cotd div erf erfc factorial gamma gcd greatest lcm least lgamma min_scale
    num_nonnulls num_nulls random_normal scale sind tand trim_scale width_bucket

    ascii bit_count bit_length btrim casefold char_length character_length chr convert convert_from convert_to crc32
    crc32c decode encode get_bit get_byte initcap is_normalized left lpad md5 normalize overlay parse_ident position
    quote_ident quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_matches
    regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr repeat reverse right rpad set_bit set_byte
    sha224 sha256 sha384 sha512 split_part starts_with string_to_array string_to_table strpos to_ascii to_bin to_char
    to_hex to_number to_oct translate pg_size_pretty pg_size_bytes pg_typeof
    hashtext pg_column_size

    age clock_timestamp current_time current_timestamp date_add date_bin date_part date_subtract date_trunc extract
    isfinite justify_days justify_hours justify_interval localtime localtimestamp make_date make_interval make_time
    make_timestamp make_timestamptz now overlaps statement_timestamp timeofday timezone to_date to_timestamp
    transaction_timestamp

    array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
    array_prepend array_remove array_replace array_reverse array_sample array_shuffle array_sort array_to_string
    array_upper cardinality generate_series generate_subscripts trim_array unnest

    array_to_json json_agg json_agg_strict json_array_elements json_array_elements_text json_arrayagg json_build_array
    json_build_object json_each_text json_exists json_extract_path json_extract_path_text json_object_agg
    json_object_agg_strict json_object_keys json_objectagg json_populate_record json_populate_recordset json_query
    json_scalar json_serialize json_strip_nulls json_to_record json_to_recordset json_typeof json_value jsonb_agg
    jsonb_agg_strict jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array
    jsonb_build_object jsonb_contained jsonb_contains jsonb_each_text jsonb_exists jsonb_exists_all jsonb_exists_any
    jsonb_extract_path jsonb_extract_path_text jsonb_object jsonb_object_agg jsonb_object_agg_strict jsonb_object_keys
    jsonb_path_exists jsonb_path_exists_tz jsonb_path_match jsonb_path_match_tz jsonb_path_query jsonb_path_query_array
    jsonb_path_query_array_tz jsonb_path_query_first jsonb_path_query_first_tz jsonb_path_query_tz jsonb_populate_record
    jsonb_populate_recordset jsonb_pretty jsonb_set_lax jsonb_strip_nulls jsonb_to_record jsonb_to_recordset
    jsonb_typeof row_to_json to_json to_jsonb

    datemultirange daterange int4multirange int4range int8multirange int8range isempty lower_inc lower_inf multirange
    nummultirange numrange range_merge tsmultirange tsrange tstzmultirange tstzrange upper_inc upper_inf

    array_to_tsvector numnode phraseto_tsquery plainto_tsquery querytree setweight strip to_tsquery to_tsvector
    ts_delete ts_filter ts_headline ts_rank ts_rank_cd tsquery_phrase tsvector_to_array websearch_to_tsquery

    abbrev area bound_box box broadcast center circle diagonal diameter enum_first enum_last enum_range family
    gen_random_uuid height host hostmask inet_merge inet_same_family isclosed isopen line lseg masklen netmask network
    npoints path point polygon radius set_masklen slope uuid_extract_timestamp uuid_extract_version width
    xmlagg xmlconcat xmlforest xpath xpath_exists

    bit bool bpchar cidr float4 float8 inet int2 int4 int8 money name text timestamp timestamptz timetz uuid varbit

    difference dmetaphone levenshtein metaphone similarity soundex strict_word_similarity unaccent word_similarity
""")

SQLITE_FUNCTIONS = _SHARED | _names("""
    group_concat total median percentile percentile_cont percentile_disc log2
    char glob hex if ifnull iif instr likelihood likely printf quote randomblob soundex typeof unhex unicode unlikely
    zeroblob current_date current_time current_timestamp datetime julianday strftime timediff unixepoch
    -> ->> json_error_position json_extract json_group_array json_group_object json_insert json_patch json_pretty
    json_quote json_remove json_replace json_set json_tree json_type json_valid jsonb_array jsonb_extract
    jsonb_group_array jsonb_group_object jsonb_object jsonb_patch jsonb_remove jsonb_replace jsonb_tree
    bm25 highlight match snippet
""")

# Words that come before a bracket without calling anything.
SYNTAX = _names("""
    all and any array as asymmetric bernoulli between both by case cast cube distinct else escape except exists filter
    first for from group groups having ilike in intersect is join lateral leading limit materialized next not offset on
    or over placing range regexp repeatable rollup row rows select sets similar some symmetric system then to trailing
    union using values variadic when where zone
    character char dec decimal float interval nchar numeric nvarchar second varchar varying
""")

# Adding up a column of their results means nothing.
NOT_ADDITIVE = _names("""
    avg corr max median min mode percentile_cont percentile_disc stddev stddev_pop stddev_samp var_pop var_samp variance
""")

# What the parser is told is a keyword. It knows other dialects' too, such as QUALIFY and ASOF, which here are names.
KEYWORDS = {"character varying", "double precision", "group by", "order by", "partition by"} | _names("""
    all and as asc between case collate cross current_date current_time current_timestamp desc distinct else end escape
    except exists false filter from full having in inner intersect is isnull join left like limit natural not notnull
    null offset on or outer over range recursive right row rows select table then true union using values when where
    window with
    bigint bit bool boolean bytea char character date decimal float int integer json jsonb numeric real
    smallint text time timestamp timestamptz timetz uuid varchar
""")

WRITES = _names("""
    alter call cluster comment copy create delete do drop grant import insert merge reassign refresh reindex replace
    revoke truncate update vacuum
""")

# A cast to one of these looks a name up in the catalogue.
CATALOGUE_TYPES = _names("""
    aclitem regclass regcollation regdatabase regnamespace regoper regoperator regproc regprocedure regrole regtype
""")

# A name that is one of these needs quotes, for some engine or for the parser.
RESERVED = _names("""
    add all alter analyse analyze and any array as asc asymmetric authorization autoincrement between binary both case
    cast check collate collation column commit concurrently constraint create cross cube current_catalog current_date
    current_role current_schema current_time current_timestamp current_user default deferrable delete desc distinct do
    drop else end escape except exists false fetch for foreign freeze from full glob grant group having ilike in index
    initially inner insert intersect into is isnull join lateral leading left like limit localtime localtimestamp
    natural not nothing notnull null offset on only or order outer overlaps placing primary recursive references regexp
    returning right rollup select session_user set similar some symmetric system_user table tablesample then to trailing
    transaction true union unique update user using values variadic verbose when where window with
""")
