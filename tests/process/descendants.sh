# Starts one descendant of each kind that escapes a plain kill, and returns once each has added its pid to $PIDS.
stay='echo $$ >> "$0"; exec sleep 300'
sh -c "$stay" "$PIDS" &
perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$stay" "$PIDS" &
(perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$stay" "$PIDS" &)
(perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "trap '' TERM HUP INT; $stay" "$PIDS" &)
until [ -f "$PIDS" ] && [ "$(wc -l < "$PIDS")" -ge 4 ]; do sleep 0.01; done
