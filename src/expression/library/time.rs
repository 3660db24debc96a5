//! Timestamps and durations as Go reads, bounds and spells them.

use std::sync::LazyLock;

use cel::ExecutionError;
use cel::common::types::{CelDuration, CelInt, CelTimestamp};
use cel::common::value::{CowVal, Val};
use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone,
    Timelike,
};
use chrono_tz::Tz;
use regex::Regex;

use crate::expression::call::{CallResult, argument, mistyped, text_at};

/// The first second of the year 1, which is Go's zero time, and the last of 9999.
pub const FIRST_SECOND: i64 = -62_135_596_800;
const LAST_SECOND: i64 = 253_402_300_799;
/// The last year for which the tables of time zones list each change.
const LAST_LISTED_YEAR: i32 = 2099;

pub type Getter = fn(NaiveDateTime) -> i64;

pub const GETTERS: [(&str, Getter); 10] = [
    ("getFullYear", |it| it.year().into()),
    ("getMonth", |it| it.month0().into()),
    ("getDayOfYear", |it| it.ordinal0().into()),
    ("getDayOfMonth", |it| it.day0().into()),
    ("getDate", |it| it.day().into()),
    ("getDayOfWeek", |it| {
        it.weekday().num_days_from_sunday().into()
    }),
    ("getHours", |it| it.hour().into()),
    ("getMinutes", |it| it.minute().into()),
    ("getSeconds", |it| it.second().into()),
    ("getMilliseconds", |it| (it.nanosecond() / 1_000_000).into()),
];

/// One of [`GETTERS`], of a timestamp. With no zone it is in UTC, whatever offset was written.
pub fn get<'b, 'v>(getter: Getter, arguments: &[CowVal<'b, 'v>]) -> CallResult<'b, 'v> {
    let time: Option<&CelTimestamp> = argument(arguments, 0)?.downcast_ref();
    let zone: Option<&str> = if arguments.len() == 1 {
        Some("")
    } else {
        text_at(arguments, 1)
    };
    let (Some(time), Some(zone)) = (time, zone) else {
        return Err(mistyped("timestamp"));
    };
    let local: NaiveDateTime = in_zone(time.inner().naive_utc(), zone)
        .ok_or_else(|| ExecutionError::function_error("timestamp", "no time zone"))?;
    Ok(CowVal::owned(CelInt::from(getter(local))))
}

fn in_zone(utc: NaiveDateTime, zone: &str) -> Option<NaiveDateTime> {
    let seconds: i64 = if let Some((hours, minutes)) = zone.split_once(':') {
        let sign: i64 = if zone.starts_with('-') { -1 } else { 1 };
        let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
        (i64::from(hours) * 60 + sign * i64::from(minutes)) * 60
    } else if matches!(zone, "" | "Local") {
        0
    } else {
        let offset = zone
            .parse::<Tz>()
            .ok()?
            .offset_from_utc_datetime(&in_listed_year(utc)?);
        offset.fix().local_minus_utc().into()
    };
    utc.checked_add_signed(TimeDelta::try_seconds(seconds)?)
}

/// The same date and weekday, in a year that the tables list.
fn in_listed_year(utc: NaiveDateTime) -> Option<NaiveDateTime> {
    if utc.year() <= LAST_LISTED_YEAR {
        return Some(utc);
    }
    let years = (LAST_LISTED_YEAR - 28..=LAST_LISTED_YEAR).rev();
    years
        .filter_map(|year| utc.with_year(year))
        .find(|it| it.weekday() == utc.weekday())
}

pub fn timestamp(text: &str) -> Option<CelTimestamp> {
    static SHAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,9})\d*)?(?:Z|([+-])(\d\d):(\d\d))$").ok()
    });
    let parts = SHAPE.as_ref()?.captures(text)?;
    let part = |position: usize| parts.get(position).map_or("", |it| it.as_str());
    let number = |position: usize| part(position).parse::<u32>().unwrap_or_default();
    let nanos: u32 = format!("{:0<9}", part(7)).parse().ok()?;
    let local: NaiveDateTime = NaiveDate::from_ymd_opt(number(1) as i32, number(2), number(3))?
        .and_hms_nano_opt(number(4), number(5), number(6), nanos)?;
    let sign: i32 = if part(8) == "-" { -1 } else { 1 };
    let offset: i32 = sign * (number(9) * 3600 + number(10) * 60) as i32;
    let utc = local
        .checked_sub_signed(TimeDelta::seconds(offset.into()))?
        .and_utc();
    if number(9) > 24 || number(10) > 60 || !(FIRST_SECOND..=LAST_SECOND).contains(&utc.timestamp())
    {
        return None;
    }
    let zone: FixedOffset = FixedOffset::east_opt(offset).unwrap_or(utc.offset().fix());
    Some(utc.with_timezone(&zone).into())
}

pub fn spell_timestamp(time: &DateTime<FixedOffset>) -> String {
    let fraction: String = format!(".{:09}", time.nanosecond());
    let fraction: &str = fraction.trim_end_matches('0').trim_end_matches('.');
    let zone: String = match time.offset().local_minus_utc() {
        0 => "Z".to_owned(),
        _ => time.offset().to_string(),
    };
    format!("{}{fraction}{zone}", time.format("%Y-%m-%dT%H:%M:%S"))
}

pub fn duration(text: &str) -> Option<CelDuration> {
    let mut rest: &str = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total: i128 = 0;
    if rest == "0" {
        return Some(CelDuration::default());
    }
    loop {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let unit: &str;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        total = total.checked_add(nanos(number, unit)?)?;
        if rest.is_empty() {
            let signed: i128 = if text.starts_with('-') { -total } else { total };
            return Some(TimeDelta::nanoseconds(signed.try_into().ok()?).into());
        }
    }
}

fn nanos(number: &str, unit: &str) -> Option<i128> {
    let unit: i128 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    // Go keeps the digits that fit into 63 bits, and scales them as floating-point numbers.
    let (mut digits, mut scale): (i64, f64) = (0, 1.0);
    for digit in fraction.bytes() {
        match digits
            .checked_mul(10)
            .and_then(|it| it.checked_add((digit - b'0').into()))
        {
            Some(more) => (digits, scale) = (more, scale * 10.0),
            None => break,
        }
    }
    Some(i128::from(whole) * unit + (digits as f64 * (unit as f64 / scale)) as i128)
}

pub fn spell_duration(duration: &TimeDelta) -> String {
    format!(
        "{}s",
        duration.num_seconds() as f64 + f64::from(duration.subsec_nanos()) / 1e9
    )
}

/// The value, unless it is a duration of more nanoseconds than fit into 64 bits.
pub fn within_range<'b, 'v>(value: Box<dyn Val + 'v>) -> CallResult<'b, 'v> {
    match value.downcast_ref::<CelDuration>() {
        Some(it) if it.num_nanoseconds().is_none() => Err(ExecutionError::function_error(
            "duration",
            "it is longer than 292 years",
        )),
        _ => Ok(CowVal::Owned(value)),
    }
}
