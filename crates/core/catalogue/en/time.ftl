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
