package io.urutau.cli;

/** The values of {@code --log-level}. */
enum LogLevel {
  DEBUG,
  INFO,
  WARN,
  ERROR
}
