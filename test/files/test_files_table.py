import numpy as np
import pytest

from tioc_ros.errors import InputError
from tioc_ros.files import header, table
from tioc_ros.files.table import read_table, write_table

COLUMNS = ("time_s", "pan_deg")
CLEAN = "time_s,pan_deg\n999.95,-1.5\n1000.25,12.125\n"
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned with spaces": "time_s   pan_deg\n 999.95   -1.5\n1000.25   12.125 \n",
    "quoted decimal commas": 'time_s,pan_deg\n"999,95","-1,5"\n"1000,25","12,125"\n',
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "headings for people": CLEAN.replace("time_s,pan_deg", "Time (s), PAN [°]"),
    "headings without units": CLEAN.replace("time_s,pan_deg", "timestamp,pan"),
    "the exact heading wins": "time,time_s,pan_deg\n1,999.95,-1.5\n2,1000.25,12.125\n",
    "other order and extra columns": 'note,pan_deg,n,time_s\n"a, b",-1.5,1,999.95\nZoë,12.125,,1000.25\n',
    "title rows": "sep=,\nTime and pan of game 3\n\n" + CLEAN,
    "units row": CLEAN.replace("pan_deg\n", "pan_deg\n[s],[deg]\n"),
    "units row with a dash": CLEAN.replace("pan_deg\n", "pan_deg\ns,-\n"),
    "units row of dashes, after an empty row": CLEAN.replace("pan_deg\n", "pan_deg\n\n[-],n/a\n"),
    "units row repeated": "time_s,pan_deg\nsecond,\n999.95,-1.5\ntime_s,pan_deg\nsecond,\n1000.25,12.125\n",
    "empty rows and a comment": CLEAN.replace("-1.5\n", "-1.5\n\n,\n# half time\n") + ",\n",
    "comments with no space": CLEAN.replace("\n", "\n#note\n"),
    "a row commented out at its label": "name,time_s,pan_deg\na,999.95,-1.5\n# b,1000,7\nc,1000.25,12.125\n",
    "a comment among spaces": "time_s pan_deg\n999.95 -1.5\n# half time\n1000.25 12.125\n",
    "as numpy's savetxt writes it": "# time_s pan_deg id\n999.95 -1.5 7\n1000.25 12.125 7\n",
    "repeated header": CLEAN.replace("-1.5\n", "-1.5\ntime_s,pan_deg\n"),
    "trailing delimiters": "time_s,pan_deg\n999.95,-1.5,\n1000.25,12.125,\n",
    "exponents": "# time_s,pan_deg\n9.9995e+02,-1.5e0\n1.00025e3,+12.125\n",
    "thousands with points": "time_s;pan_deg\n999,95;−1,5\n1.000,25;12,125\n",
    "thousands with commas": 'time_s,pan_deg\n999.95,-1.5\n"1,000.25",12.125\n',
}
REFUSED = {
    "": "the file is empty",
    "time_s,pan_deg\n": "no rows",
    "0.0,1.5\n0.1,1.6\n": "no column time_s, pan_deg",
    "time_s,pan_rad\n0,1\n": "no column pan_deg.*pan_rad",
    "time (ms), pan (deg)\n0, 1\n": "no column time_s",
    "time,pan\nms,deg\n0,1\n": "line 2: time_s is 'ms'",
    "time,pan\n-,rad\n0,1\n": "line 2: pan_deg is 'rad', but must be a number in deg",
    "time_s,pan_deg,Pan_Deg\n0,1,2\n": "more than one column",
    "time_s,pan_deg\n0,05,1,5\n": "line 2 has 4 cells under 2 headings; with decimal commas",
    CLEAN + "1000.3": "line 4 has 1 cells.*cut short",
    CLEAN + "1000.3,\n": "line 4: pan_deg is blank",
    CLEAN + "1000.3,inf\n": "line 4: pan_deg is 'inf'",
    CLEAN + "1000.3,#DIV/0!\n": "line 4: pan_deg is '#DIV/0!'",
    CLEAN + "00:16:41,3\n": "line 4: time_s is '00:16:41'",
    "time_s;pan_deg\n1.000;1,5\n": "both '1,5' on line 2 and '1.000' on line 2",
    "time_s\tpan_deg\n1,000\t3\n": "could mark decimals or thousands",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pan.csv"


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it_gives_the_clean_values(path, form):
    path.write_bytes(SAVED_AS[form].encode())
    read = read_table(path, COLUMNS, ["score"])
    assert {name: values.tolist() for name, values in read.items()} == {
        "time_s": [999.95, 1000.25],
        "pan_deg": [-1.5, 12.125],
    }


@pytest.mark.parametrize("text", REFUSED)
def test_a_doubtful_table_is_refused_with_its_cause(path, text):
    path.write_text(text)
    with pytest.raises(InputError, match=f"pan.csv: .*{REFUSED[text]}"):
        read_table(path, COLUMNS)


@pytest.mark.parametrize(("heading", "name"), [("Tilt (rad)", "tilt_deg"), ("z_ft", "z_m")])
def test_an_optional_column_in_another_unit_is_not_left_out_in_silence(path, caplog, heading, name):
    path.write_text(f"time_s,pan_deg,{heading}\n0,1,2\n")
    assert name not in read_table(path, COLUMNS, [name])
    assert f"{heading!r}; give it as {name}" in caplog.text


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_blank_cells_do_not_make_a_file_slow(path, monkeypatch, delimiter):
    rows = "0,1,2,3\r\n1,,,\r\n" * 10_000 + "2,,5,"
    path.write_bytes(f"time_s,x_m,y_m,z_m\r\n{rows}".replace(",", delimiter).encode())
    monkeypatch.delattr(table, "_read_by_cell")
    read = read_table(path, ["time_s", "x_m", "y_m", "z_m"], may_be_blank=["x_m", "y_m", "z_m"])
    expected = [[0, 1, 2, 3], [1, np.nan, np.nan, np.nan]] * 10_000 + [[2, np.nan, 5, np.nan]]
    np.testing.assert_array_equal(np.column_stack(list(read.values())), expected)


def test_other_encodings(path):
    path.write_bytes("Spiel in Köln\ntime_s,pan_deg,wer\n1,2,Jörg\n".encode("cp1252"))
    assert read_table(path, COLUMNS)["pan_deg"].tolist() == [2]
    path.write_text(CLEAN, "utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        read_table(path, COLUMNS)


def test_a_file_over_the_limit_is_refused(path, monkeypatch):
    path.write_text(CLEAN)
    monkeypatch.setattr(header, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(path, COLUMNS)


def test_written_numbers_are_those_of_format(tmp_path):
    rng = np.random.default_rng(2)
    values = np.r_[rng.normal(size=400) * 10.0 ** rng.integers(-5, 10, 400), 0, 9.9999996, -99.9999999, np.nan]
    write_table(tmp_path / "out.csv", {"a": values, "b": -values}, decimals=6)
    expected = [f"{value:.6f},{-value:.6f}".replace("-0.000000", "0.000000") for value in values]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["a,b", *expected]


def test_each_column_gets_the_decimals_that_it_needs(tmp_path):
    write_table(tmp_path / "out.csv", {"a": [1, 20], "b": [0.5, 1700000000.123], "c": [1 / 3, 0]})
    assert (tmp_path / "out.csv").read_text() == "a,b,c\n1,0.500,0.333333333\n20,1700000000.123,0.000000000\n"
