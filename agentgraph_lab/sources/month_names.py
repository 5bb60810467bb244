"""Month names and their short forms in lower case, from the Unicode CLDR.

The languages are Czech, Danish, Dutch, English, French, German, Italian, Norwegian, Polish,
Portuguese, Russian, Spanish, Swedish and Turkish. No word names two months.
"""

# ruff: noqa: RUF001
_NAMES = (
    "ene enero gen gennaio jan janeiro januar januari january janv janvier jän jänner led leden "
    "ledna oca ocak sty styczeń stycznia янв январь января",
    "feb febbraio febrero februar februari february fev fevereiro févr février lut lutego luty "
    "úno únor února şub şubat февр февраль февраля",
    "bře březen března maart maerz mar marca march mars mart marts marzec marzo março mrt mrz "
    "mär märz мар март марта",
    "abr abril apr april aprile avr avril dub duben dubna kwi kwiecień kwietnia nis nisan апр "
    "апрель апреля",
    "kvě květen května mag maggio mai maio maj maja may mayo mayıs mei май мая",
    "cze czerwca czerwiec giu giugno haz haziran juin jun june junho juni junio červen června "
    "čvn июн июнь июня",
    "juil juillet jul julho juli julio july lip lipca lipiec lug luglio tem temmuz července "
    "červenec čvc июл июль июля",
    "ago agosto août aug august augusti augustus ağu ağustos sie sierpień sierpnia srp srpen "
    "srpna авг август августа",
    "eyl eylül sep sept september septembre septiembre set setembro settembre wrz wrzesień "
    "września zář září сент сентябрь сентября",
    "eki ekim oct october octobre octubre okt oktober ott ottobre out outubro paź październik "
    "października říj říjen října окт октябрь октября",
    "kas kasım lis listopad listopada listopadu nov november novembre novembro noviembre нояб "
    "ноябрь ноября",
    "ara aralık dec december des desember dez dezember dezembro dic dicembre diciembre déc "
    "décembre gru grudnia grudzień pro prosince prosinec дек декабрь декабря",
)
MONTH_NUMBERS = {word: month for month, words in enumerate(_NAMES, 1) for word in words.split()}
