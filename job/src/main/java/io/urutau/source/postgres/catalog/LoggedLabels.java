package io.urutau.source.postgres.catalog;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The enum labels that the log has given since the last look at the catalog. A label that was added
 * and renamed between two looks is in neither, and only these show its first spelling.
 */
final class LoggedLabels {
  private final Set<String> labels = new HashSet<>();
  private int[] enumFields = {};
  private int[] nestingFields = {};
  private boolean nestedLogged;

  /** Finds the fields whose values hold labels. */
  void aim(Definition definition, LiveTable live) {
    enumFields = indexes(definition, labelled(definition, live, true));
    nestingFields = indexes(definition, labelled(definition, live, false));
  }

  /**
   * Whether there are new labels that a row could hold inside an array or a composite. Those are
   * not taken apart, so any such row counts until the log has passed the look that found the
   * labels.
   */
  static boolean hidesNewOnes(Definition known, LiveTable live) {
    Set<String> now = Baseline.of(live, known.used()).spellings().keySet();
    return !known.baseline().spellings().keySet().containsAll(now)
        && !labelled(known, live, false).isEmpty();
  }

  /** Takes note of a row, given each field's text. */
  void add(IntFunction<@Nullable String> row) {
    for (int field : enumFields) {
      String label = row.apply(field);
      if (label != null) {
        labels.add(label);
      }
    }
    for (int field : nestingFields) {
      nestedLogged = nestedLogged || row.apply(field) != null;
    }
  }

  /** Whether a logged label may be spelt otherwise by now; then forgets them. */
  boolean outdated(Definition known, LiveTable live) {
    if (labels.isEmpty() && !nestedLogged) {
      return false;
    }
    Map<String, String> now = Baseline.of(live, known.used()).spellings();
    boolean outdated =
        !now.values().containsAll(labels) || (nestedLogged && hidesNewOnes(known, live));
    labels.clear();
    nestedLogged = false;
    return outdated;
  }

  /** The fields in use that are enums, or else those that hold one. */
  private static List<Field> labelled(Definition definition, LiveTable live, boolean directly) {
    TypeMapping types = new TypeMapping(live);
    return definition.used().stream()
        .filter(field -> hasLabels(types, field))
        .filter(field -> hasLabels(types.base(field.type()).spellings()) == directly)
        .toList();
  }

  private static boolean hasLabels(TypeMapping types, Field field) {
    Map<String, String> spellings = new HashMap<>();
    types.collectSpellings(field.type(), spellings);
    return hasLabels(spellings);
  }

  private static boolean hasLabels(Map<String, String> spellings) {
    return spellings.keySet().stream().anyMatch(part -> part.startsWith("label"));
  }

  private static int[] indexes(Definition definition, List<Field> fields) {
    return fields.stream().mapToInt(field -> definition.indexOf(field.number())).toArray();
  }
}
