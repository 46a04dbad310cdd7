"""Reading tables of indices and stations, in the layouts that users have.

Start at `reading.read_index`, which takes these steps:

1. Split the text into rows of cells (`cells`).
2. Put the months into English, and drop rows of coordinates (`month_names`, `coordinates`).
3. Find the layout. A table has a row for each year and a column for each month (`by_year`), or a
   row for each date (`by_date`). Either gives `layout.TextSeries`, whose values are still text.
4. Read the values as numbers (`numbers`), and put the series on one timeline.
5. Work out which known index each series is (`identities`).

The rules that recognise a layout are ours. A table that could be read in two ways is refused with
a remedy, because a wrong guess would give wrong results in silence.
"""
