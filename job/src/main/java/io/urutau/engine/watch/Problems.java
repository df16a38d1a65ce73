package io.urutau.engine.watch;

import io.urutau.event.Code;
import io.urutau.event.Event;
import io.urutau.journal.Log;
import io.urutau.plan.TableName;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The conditions that hold now, each under the matter that it concerns. */
final class Problems {
  private static final Log LOG = Log.of(Problems.class);

  /** An outage gives every table the same one. */
  private static final int MOST_SHOWN = 50;

  private final Map<Matter, View.Problem> standing = new HashMap<>();

  /** In the order in which they explain each other. */
  enum Topic {
    END,
    WORKERS,
    OUTAGE,
    STANDSTILL,
    COMMIT,
    SOURCE,
    MAINTENANCE,
    LAG
  }

  private record Matter(Topic topic, @Nullable TableName table, String part) {}

  /** Notes a condition, or with null that it has passed. */
  void set(
      Topic topic, @Nullable TableName table, String part, @Nullable Event event, Instant now) {
    Matter matter = new Matter(topic, table, part);
    View.Problem before = standing.remove(matter);
    if (event != null) {
      Code code = event.code();
      standing.put(
          matter,
          new View.Problem(
              topic.name().toLowerCase(Locale.ROOT),
              code.id(),
              code.level(),
              table == null ? null : table.toString(),
              event.message(),
              code.cause(),
              event.fix(),
              before == null ? now : before.since()));
    }
  }

  /** The same for a condition that nobody else logs. */
  void judge(Topic topic, @Nullable TableName table, @Nullable Event event, Instant now) {
    if (event != null && !standing.containsKey(new Matter(topic, table, ""))) {
      LOG.event(event);
    }
    set(topic, table, "", event, now);
  }

  void clear(Topic topic) {
    standing.keySet().removeIf(matter -> matter.topic() == topic);
  }

  /** For a table that is no longer mirrored. Why it is not stays. */
  void forget(TableName table) {
    standing
        .keySet()
        .removeIf(matter -> table.equals(matter.table()) && matter.topic() != Topic.SOURCE);
  }

  boolean has(Topic topic) {
    return standing.keySet().stream().anyMatch(matter -> matter.topic() == topic);
  }

  /** The oldest first within each topic. Two duties that meet one outage show it once. */
  List<View.Problem> shown() {
    Set<String> messages = new HashSet<>();
    return standing.entrySet().stream()
        .sorted(
            Comparator.comparing((Map.Entry<Matter, View.Problem> each) -> each.getKey().topic())
                .thenComparing(each -> each.getValue().since())
                .thenComparing(each -> each.getValue().message()))
        .map(Map.Entry::getValue)
        .filter(problem -> messages.add(problem.message()))
        .limit(MOST_SHOWN)
        .toList();
  }
}
