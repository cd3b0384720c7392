import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.speech.model.interface import MOST_TEXT_TOKENS
from rocready.speech.model.tags import TAGS
from rocready.speech.splitting import LONGEST_TOKENS, sentences
from rocready.speech.text import MOST_CHARACTERS, normalise, segments


def words(text):
    return len(text.split())


def size(text):
    """No tokenizer makes more tokens than there are bytes."""
    return len(text.encode())


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("I have 42 cats.", "I have forty two cats."),
        ("42", "forty two"),
        ("It rose by 3.5% on the 1st.", "It rose by three point five percent on the first."),
        ("He paid $3.50 for it.", "He paid three dollars and fifty cents for it."),
        ("We had 1,500 or 21,000 men.", "We had one thousand five hundred or twenty one thousand men."),
        ("It costs 5€ now.", "It costs five euros now."),
        ("It is 2 m long.", "It is two m long."),
        ("Use ROCm 6.2.4 here.", "Use ROCm six point two point four here."),
        ("It was the 1990s then.", "It was the nineteen nineties then."),
        ('No. He said "take 2" and left.', 'No. He said "take two" and left.'),
        ("Sat down with his 2 dogs.", "Sat down with his two dogs."),
        ("2024年1月5日涨了50%。", "二零二四年一月五日涨了百分之五十。"),
        ('他说"2个"', '他说"两个"'),
        ("The word 你好 has 2 characters.", "The word 你好 has two characters."),
        ("我有3个。I have 3 of them.", "我有三个。I have three of them."),
        ("Pay $1500 or £20.50.", "Pay one thousand five hundred dollars or twenty pounds and fifty pence."),
        (
            "Pay $5k, $10-20 or $1/day.",
            "Pay five thousand dollars, ten to twenty dollars or one dollar per day.",
        ),
        ("We had 1000 men in 1905.", "We had one thousand men in nineteen oh five."),
        (
            "It was 10-20% in 1990\u20131995.",
            "It was ten to twenty percent in nineteen ninety to nineteen ninety five.",
        ),
        ("It grew 5% - 10% at 5+ sites.", "It grew five to ten percent at five plus sites."),
        ("On 2024-01-05T10:30 we met.", "On the fifth of january twenty twenty four at ten thirty we met."),
        ("Call (415) 555-0199.", "Call four one five, five five five, zero one nine nine."),
        ("Add 1½ cups to the #1 bowl.", "Add one and a half cups to the number one bowl."),
        ("See https://example.com/docs?x=1 now.", "See example dot com slash docs now."),
        ("Write to ann@example.org.", "Write to ann at example dot org."),
        ("共100,000人和¥1,299", "共十万人和一千二百九十九元"),
        ("花了$5万", "花了五万美元"),
        ("2024 年 2 月 2 日的第2个", "二零二四年二月二日的第二个"),
        ("\uff11\uff12个版本6.2.4", "十二个版本六点二点四"),
        ("用GPT-4 and ROCm on Linux跑3次", "用GPT四and ROCm on Linux跑三次"),
        ("one\r\ntwo\tthree\x00\u200b", "one two three"),
        ("你好\n世界", "你好世界"),
    ],
)
def test_numbers_become_words_and_the_rest_stays(written, spoken):
    assert normalise(written) == spoken


@pytest.mark.parametrize(
    "text",
    [
        "Ich habe 3 Katzen. Kapitel 4.",
        "Tengo 3 gatos.",
        "J'ai 3 chats.",
        "Ho 3 gatti.",
        "Мне 30 лет.",
        "고양이가 3마리 있어요.",
        "3時に行きます。東京3区。",
    ],
)
def test_other_languages_keep_their_digits(text):
    assert normalise(text) == text


def test_a_named_language_decides():
    assert [normalise("12", each) for each in ("en", "zh", "de")] == ["twelve", "十二", "12"]
    with pytest.raises(InputError, match="unknown language"):
        normalise("12", "xx")


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Smith met Mrs. J. K. Lee at 3.30 p.m. on Jan. 5. ", "She left."],
        ['He said "Go!" ', "Did he? ", "See fig. 2, e.g. Tom's."],
        ["it was late. ", "bring apples etc. and go"],
        ["1. Open example.com now. ", "2. Wait"],
        ["他说“好。”", "圆周率是3.14。", "对"],
    ],
)
def test_sentence_ends(expected):
    assert list(sentences("".join(expected))) == expected


def test_long_text_is_cut_at_sentence_ends():
    text = "Dr. Smith walked slowly down to the U.S. harbor, where nobody was waiting. " * 30
    found = segments(text, words)
    assert " ".join(found) == text.strip()
    assert all(60 <= words(each) <= LONGEST_TOKENS and each.endswith("waiting.") for each in found)


def test_a_long_sentence_is_cut_at_commas_and_not_within_a_number():
    found = segments("Der Wert ist 3,14 oder 1.000.000, " * 20, size)
    assert len(found) > 5
    assert all(re.search(r"1\.000\.000[,.]$", each) for each in found)


def test_a_heading_ends_its_sentence():
    assert segments("Title\n\nSome\ntext", words) == ["Title. Some text."]
    assert segments("你好", words) == ["你好。"]


@pytest.mark.parametrize("glue", ["", " ", "好", " 2 "])
def test_every_tag_stays_whole(glue):
    found = segments("Say " + "x".join(tag + glue for tag in TAGS), size)
    assert [tag for each in found for tag in re.findall(r"\[.*?\]|<.*?>", each)] == list(TAGS)


def test_upstreams_prompt_and_markers_are_dropped():
    assert normalise("You are a helpful assistant.<|endofprompt|>Hi<|im_end|>there") == "Hi there"
    assert normalise("You are a helpful assistant. Hi") == "You are a helpful assistant. Hi"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\t", "empty"),
        ("?! ... 。😀", "only punctuation"),
        ("<|endofprompt|>", "only punctuation"),
        ("https://?q", "only punctuation"),
        ("<strong></strong>", "only punctuation"),
        ("caf\udce9", "not valid UTF-8"),
        pytest.param("a" * (MOST_CHARACTERS + 1), "limit is 100,000", id="long"),
    ],
)
def test_text_that_cannot_be_spoken(text, cause):
    with pytest.raises(InputError, match=cause):
        segments(text, size)


PIECES = [
    "word",
    "x" * 90,
    "好" * 40,
    "é",
    " ",
    "\n\n",
    ". ",
    ", ",
    "。",
    "!" * 70,
    '"',
    "[breath]",
    "😀" * 9,
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_segments_keep_every_letter_and_fit(text):
    found = segments(f"a{text}", size)
    assert re.findall(r"\w", "".join(found)) == re.findall(r"\w", f"a{text}")
    assert all(0 < size(each) <= LONGEST_TOKENS < MOST_TEXT_TOKENS for each in found)


@settings(max_examples=200)
@given(
    st.lists(st.text(max_size=4) | st.sampled_from([*"<|>$.,:/07好 ", "<|", "|>", "endofprompt", "\u200b"]))
)
def test_any_text_is_spoken_without_a_marker(pieces):
    found = segments("Say " + "".join(pieces), size)
    assert found
    assert not any("<|" in each or size(each) > LONGEST_TOKENS for each in found)


def test_chinese_is_measured_in_characters():
    found = segments("今天天气很好我们一起去公园散步然后回家。" * 12, lambda text: len(text) // 2)
    assert [len(each) for each in found] == [80, 80, 80]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("# Plan\n- buy **fresh** milk\n* see [it](https://a.org/b)", "Plan. buy fresh milk. see it."),
        (
            "Do this:\n1. Run `make`\n2. Wait\n\n---\n> _Quoted_ ***so***",
            "Do this: one. Run make. two. Wait. Quoted so.",
        ),
        ("| Name | Age |\n|---|:-:|\n| Ann | 7 |", "Name, Age. Ann, seven."),
        ("```sh\nmake all\n```\n<p>One<br>and <b>two</b></p>", "make all. One. and two."),
        ("Keep snake_case_name, a * b * c and C♯ here", "Keep snake_case_name, a * b * c and C♯ here."),
        ("Well done 👍🏽🎉! Go😀on 👨\u200d👩\u200d👧 ❤\ufe0f", "Well done! Go on."),
        ('She said "stop"', 'She said "stop".'),
        ("## 标题\n1. **“安装”**它😀\n2. 运行", "标题。一、“安装”它。二、运行。"),
        ("我用 RX 显卡跑 Stable Diffusion \uff0c很好 。", "我用RX显卡跑Stable Diffusion\uff0c很好。"),
        ("你好.走吧,好吗?", "你好。走吧\uff0c好吗\uff1f"),
        ("\uff08真的\uff09——【注意】单位是米²", "真的\uff0c注意单位是米平方。"),
        ("报道[j][ǐ](予)<strong>好评</strong>", "报道[j][ǐ](予)<strong>好评</strong>。"),
        ("レキシ テキ セカイ ニ オイ テ ワ。", "レキシ テキ セカイ ニ オイ テ ワ。"),
    ],
)
def test_text_as_people_write_it(written, spoken):
    assert segments(written, words) == [spoken]


@pytest.mark.parametrize("piece", ["*a ", "[a](", "www.", "a@", "a.", "`", "> ", "| ", "好 ", ")"])
def test_a_long_run_of_marks_keeps_its_letters(piece):
    text = "Say " + piece * 4000
    assert re.findall(r"\w", normalise(text, "de")) == re.findall(r"\w", text)
