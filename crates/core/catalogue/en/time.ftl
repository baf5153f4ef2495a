### Times and schedules.

right_now = now
not_a_schedule = I can't read { $typed } as a schedule; write it like weekday 9:00, mon,thu 5pm, month on the 1st 8am, 15m, or as a cron line of five fields
bad_cron_line = I can't read { $typed } as a cron line of five fields: { $cause }
never_due = { $typed } never comes
too_often = a schedule repeats once a minute at most
too_seldom = a schedule repeats once a year at least
needs_time_of_day = at what time? Write it like { $typed } 9am
needs_day = on which day? Write it like monday 9am, or month on the 1st 9am
different_minutes = the times of one schedule must be at the same minute of the hour, like 9:30 and 17:30

## A time that cannot be read, or that could mean two

examples = tomorrow 9am, fri 17:30, 2 Mar 09:00, in 2 hours or 2027-03-02 09:00
not_a_time = I can't read { $typed } as a time; write it like { $examples }
not_part_of_time = I can't read { $typed } as part of the time; write it in your own time zone, like { $examples }. If it is part of the text, start the text on a new line
not_a_date = I can't read { $typed } as a date; write it like 2027-03-02
not_a_time_of_day = I can't read { $typed } as a time of day; write it like 09:00
in_the_past = { $time } is in the past; give a later time, or say now
too_far_away = { $time } is more than five years away
what_time = what time on "{ $day }"? Write it like { $day } 9am
which_hour = is that { $morning } or { $evening }? Write one of those
which_month = which is the month in { $typed }? Write it like 2 Mar or 2027-03-02
which_week = is { $typed } { $earlier } or { $later }? Write one of those
no_such_time = there is no time of day { $typed }
no_such_day = there is no day { $typed }
other_weekday = { $date } is a { $weekday }
your_zone = your time zone
skipped_by_clocks = there is no { $time } in { $zone }: the clocks skip it. Pick another time
comes_twice = { $time } comes twice in { $zone }, as the clocks go back. Write { $first } for the first or { $second } for the second

## How times are shown. A format is for `strftime`, but `%a` and `%b` take the names given here.

weekday_names = Mon, Tue, Wed, Thu, Fri, Sat, Sun
long_weekday_names = Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday
month_names = Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec
instant_format = %a %-d %b %Y, %H:%M
short_time_format = %a %-d %b, %H:%M
clock_change_format = %H:%M on %a %-d %b %Y
day_format = %a %-d %b %Y
date_format = %-d %b %Y
day_of_month_format = %-d %b
in_zone = { $time } ({ $zone })
# The unit is `day`, `hour`, `minute` or `second`.
duration = { $count ->
    [one] { $count } { $unit }
   *[other] { $count } { $unit }s
}
