"""Solutions of one exercise, for the tests of similarity. In each, `_a` marks a name that is the author's own."""
import re

PYTHON = ['''def _tally(_words):
    _counts = {}
    for _word in _words:
        _counts[_word.lower()] = _counts.get(_word.lower(), 0) + 1
    return _counts
''', '''def _report(_counts, _limit):
    _best = sorted(_counts.items(), key=lambda _pair: (-_pair[1], _pair[0]))
    for _word, _times in _best[:_limit]:
        print(f"{_word} occurs {_times} times")
''', '''def _run():
    _report(_tally(input().split()), 3)
''']
C = ['''int _tally(int *_values, int _size) {
    int _best = 0;
    for (int _at = 1; _at < _size; _at++) {
        if (_values[_at] > _values[_best]) { _best = _at; }
    }
    return _best;
}
''', '''void _report(int *_values, int _size) {
    printf("largest: %d\\n", _values[_tally(_values, _size)]);
    while (_size-- > 0) { _values[_size] = abs(_values[_size]) % 97; }
}
''']
JAVA = ['''class _Tally {
    static int _count(String _text, char _wanted) {
        int _found = 0;
        for (char _each : _text.toCharArray()) { if (_each == _wanted) { _found += 1; } }
        return _found;
    }
}
''', '''class _Report {
    static void _show(String _text) {
        System.out.println("spaces: " + _Tally._count(_text.trim(), ' ') * 100 / _text.length());
    }
}
''']
JAVASCRIPT = ['''function _tally(_words) {
    const _counts = new Map();
    for (const _word of _words) { _counts.set(_word, (_counts.get(_word) || 0) + 1); }
    return _counts;
}
''', '''function _report(_text) {
    const _rows = [..._tally(_text.split(" "))].sort((_x, _y) => _y[1] - _x[1]);
    console.log(`first: ${_rows[0]}`);
}
''']
# Independent solutions in Python.
OTHERS = [
    "from collections import Counter\nfor w, n in Counter(input().lower().split()).most_common(3):\n    print(w, n)\n",
    "text = input().split()\nseen = []\nwhile text:\n    top = max(text, key=text.count)\n    seen.append(top)\n"
    "    text = [x for x in text if x != top]\nprint(*seen[:3], sep=', ')\n",
    "import sys\nd = dict()\nfor line in sys.stdin:\n    for t in line.strip().split(' '):\n        if t not in d:\n"
    "            d[t] = 0\n        d[t] += 1\nprint(list(reversed(sorted(d, key=d.get)))[0:3])\n",
    "import itertools\nruns = itertools.groupby(sorted(input().casefold().split()))\n"
    "table = [(len(list(g)), k) for k, g in runs]\ntable.sort(reverse=True)\nprint('%s' % table[:3])\n",
]


def named(parts, suffix=""):
    return re.sub(r"\b_([A-Za-z]+)", rf"\1{suffix}", "\n".join(parts))
