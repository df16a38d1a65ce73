package io.urutau.engine.protocol;

import java.io.Serializable;
import java.util.List;

/**
 * A period in which the same workers run and the log stays open. The start of a run opens one, and
 * so does the recovery from a lost worker or from an outage.
 *
 * @param number increases with each epoch of a job
 * @param from the token of the position at which the log resumes
 * @param tables the tables that follow the log from the start. Others are added later
 */
public record Epoch(long number, String from, List<TableAssignment> tables)
    implements Serializable {}
