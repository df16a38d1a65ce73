package io.urutau.event;

/** How much a line of the log matters, from least to most. */
public enum Level {
  DEBUG,
  INFO,
  WARN,
  ERROR
}
