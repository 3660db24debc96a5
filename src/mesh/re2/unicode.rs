//! The Unicode classes that RE2 knows.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The classes that have no member in Latin-1, and so match no byte.
const BEYOND_LATIN_1: &str = "
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali Bhaiksuki
    Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian Chakma Cham Cherokee
    Chorasmian Co Coptic Cs Cuneiform Cypriot Cypro_Minoan Cyrillic Deseret Devanagari Dives_Akuru Dogra Duployan
    Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Georgian Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi
    Gurmukhi Han Hangul Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited
    Inscriptional_Pahlavi Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi
    Khitan_Small_Script Khmer Khojki Khudawadi Lao Lepcha Limbu Linear_A Linear_B Lisu Lm Lt Lycian Lydian M Mahajani
    Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Mc Me Medefaidrin Meetei_Mayek Mende_Kikakui
    Meroitic_Cursive Meroitic_Hieroglyphs Miao Mn Modi Mongolian Mro Multani Myanmar Nabataean Nag_Mundari
    Nandinagari New_Tai_Lue Newa Nko Nl Nushu Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Old_Hungarian Old_Italic
    Old_North_Arabian Old_Permic Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya
    Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Sharada
    Shavian Siddham SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa
    Tai_Le Tai_Tham Tai_Viet Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta Toto Ugaritic Vai
    Vithkuqi Wancho Warang_Citi Yezidi Yi Zanabazar_Square Zl Zp";

/// The members of `\p{name}` in Latin-1, as the first and last byte of each range.
pub fn ranges(name: &str) -> Option<&'static [u8]> {
    static BEYOND: LazyLock<HashSet<&str>> =
        LazyLock::new(|| BEYOND_LATIN_1.split_whitespace().collect());
    Some(match name {
        "Any" => b"\x00\xFF",
        "C" => b"\x00\x1F\x7F\x9F\xAD\xAD",
        "Cc" => b"\x00\x1F\x7F\x9F",
        "Cf" => b"\xAD\xAD",
        "Common" => b"\x00@[`{\xA9\xAB\xB9\xBB\xBF\xD7\xD7\xF7\xF7",
        "L" => b"AZaz\xAA\xAA\xB5\xB5\xBA\xBA\xC0\xD6\xD8\xF6\xF8\xFF",
        "Latin" => b"AZaz\xAA\xAA\xBA\xBA\xC0\xD6\xD8\xF6\xF8\xFF",
        "Ll" => b"az\xB5\xB5\xDF\xF6\xF8\xFF",
        "Lo" => b"\xAA\xAA\xBA\xBA",
        "Lu" => b"AZ\xC0\xD6\xD8\xDE",
        "N" => b"09\xB2\xB3\xB9\xB9\xBC\xBE",
        "Nd" => b"09",
        "No" => b"\xB2\xB3\xB9\xB9\xBC\xBE",
        "P" => b"!#%*,/:;?@[]__{{}}\xA1\xA1\xA7\xA7\xAB\xAB\xB6\xB7\xBB\xBB\xBF\xBF",
        "Pc" => b"__",
        "Pd" => b"--",
        "Pe" => b"))]]}}",
        "Pf" => b"\xBB\xBB",
        "Pi" => b"\xAB\xAB",
        "Po" => b"!#%'**,,./:;?@\x5C\x5C\xA1\xA1\xA7\xA7\xB6\xB7\xBF\xBF",
        "Ps" => b"(([[{{",
        "S" => b"$$++<>^^``||~~\xA2\xA6\xA8\xA9\xAC\xAC\xAE\xB1\xB4\xB4\xB8\xB8\xD7\xD7\xF7\xF7",
        "Sc" => b"$$\xA2\xA5",
        "Sk" => b"^^``\xA8\xA8\xAF\xAF\xB4\xB4\xB8\xB8",
        "Sm" => b"++<>||~~\xAC\xAC\xB1\xB1\xD7\xD7\xF7\xF7",
        "So" => b"\xA6\xA6\xA9\xA9\xAE\xAE\xB0\xB0",
        "Z" => b"\x20\x20\xA0\xA0",
        "Zs" => b"\x20\x20\xA0\xA0",
        _ if BEYOND.contains(name) => b"",
        _ => return None,
    })
}
