package io.urutau.spec.model;

import io.urutau.spec.yaml.Node;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One pass over one spec: what it may draw on, and the problems that it has found. */
public final class Reading {
  private static final int ENOUGH_PROBLEMS = 1_000;

  private record Problem(int line, String text) {}

  private record Seen(String path, Optional<?> value) {}

  private final Shape root;
  private final Map<DriverType, Set<String>> drivers;
  private final @Nullable Map<String, String> environment;
  private final List<Problem> problems = new ArrayList<>();
  private final IdentityHashMap<Key<?>, Seen> latest = new IdentityHashMap<>();

  /** Without an {@code environment}, any variable may yet be set, and to anything. */
  public Reading(
      Shape root, Map<DriverType, Set<String>> drivers, @Nullable Map<String, String> environment) {
    this.root = root;
    this.drivers = drivers;
    this.environment = environment;
  }

  public Optional<Section> read(Node document) {
    return root.read(document, new Place(this, "", document.line(), null));
  }

  /** Finished lines, in the order of the file. */
  public List<String> problems() {
    return problems.stream()
        .sorted(Comparator.comparingInt(Problem::line))
        .map(Problem::text)
        .distinct()
        .toList();
  }

  void report(int line, String text) {
    problems.add(new Problem(line, text.replaceAll("\\R|\\p{Cntrl}", " ")));
  }

  /** Whether so much is wrong that the rest is not worth reading. */
  boolean hasGivenUp() {
    return problems.size() >= ENOUGH_PROBLEMS;
  }

  Shape root() {
    return root;
  }

  List<String> registered(DriverType type) {
    return drivers.getOrDefault(type, Set.of()).stream().sorted().toList();
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment).map(variables -> variables.get(name));
  }

  boolean isEarly() {
    return environment == null;
  }

  void remember(Key<?> key, String path, Optional<?> value) {
    latest.put(key, new Seen(path, value));
  }

  Optional<String> selected(Key<String> selector) {
    return Optional.ofNullable(latest.get(selector)).flatMap(Seen::value).map(String.class::cast);
  }

  /** A selector that is missing or has a problem itself rules nothing out. */
  boolean rulesOut(Key.Condition condition) {
    return selected(condition.selector())
        .filter(value -> !condition.values().contains(value))
        .isPresent();
  }

  String describe(Key.Condition condition) {
    Seen seen = latest.get(condition.selector());
    String selector = seen == null ? condition.selector().name() : seen.path();
    return selector + " is " + Words.either(condition.values());
  }
}
