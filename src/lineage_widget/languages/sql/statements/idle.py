"""All that is known to move no data, and so gives neither a step nor a gap. Anything else gives one of them."""

import re
from collections.abc import Sequence

#: Statements, by their first word.
STATEMENTS = frozenset(
    """GRANT REVOKE DENY PRINT RAISERROR THROW RAISE SIGNAL RESIGNAL COMMIT ROLLBACK SAVE SAVEPOINT RELEASE BEGIN START
    END CLOSE DEALLOCATE BREAK CONTINUE EXIT LEAVE ITERATE GOTO NULL WAITFOR DBCC ANALYZE VACUUM OPTIMIZE REFRESH MSCK
    REPAIR SHOW DESCRIBE DESC LOCK UNLOCK RESET UNSET UNCACHE CLEAR CHECKPOINT REINDEX CLUSTER PRAGMA INSTALL ATTACH
    DETACH COLLECT COMPUTE INVALIDATE LIST LS REMOVE RM UNDROP NOTIFY LISTEN UNLISTEN DISCARD FLUSH ENABLE DISABLE
    RECONFIGURE BACKUP QUIT GO FSCK REORG DEFINE UNDEFINE ABORT BT ET HELP KILL ADD RESTORE REASSIGN SEND PURGE AUDIT
    REVERT DISCONNECT NOAUDIT SYSTEM CHECK CHECKSUM MOVE SETUSER DIAGNOSTIC SUMMARIZE""".split()  # noqa: SIM905
)
#: What follows CREATE, for objects that hold no rows.
OBJECTS = frozenset(
    """INDEX SCHEMA DATABASE CATALOG SEQUENCE TYPE DOMAIN ROLE USER LOGIN GROUP EXTENSION STATISTICS POLICY WAREHOUSE
    FORMAT INTEGRATION VOLUME CONNECTION CREDENTIAL LOCATION SOURCE SERVER KEY CERTIFICATE TABLESPACE TAG SHARE SECRET
    AGGREGATE OPERATOR CAST COLLATION PARTITION NAMESPACE DIRECTORY PUBLICATION LANGUAGE MONITOR WIDGET AUDIT ASSEMBLY
    QUEUE SERVICE CONTRACT PROFILE CONTEXT DIMENSION WRAPPER DEFAULT POOL STOPLIST ROUTE ENDPOINT REPOSITORY NETWORK
    SEARCH SCOPE RECIPIENT""".split()  # noqa: SIM905
) | {"CLUSTERED INDEX", "NONCLUSTERED INDEX", "FILE FORMAT", "STORAGE INTEGRATION"}
#: What follows `ALTER TABLE t`, for changes to its settings, types, keys and storage.
ALTERATIONS = frozenset(
    """ADD ALTER MODIFY CHANGE DROP SET UNSET RESET OWNER ENABLE DISABLE CHECK NOCHECK WITH WITHOUT VALIDATE REBUILD
    CLUSTER RECLUSTER SUSPEND RESUME REFRESH RECOVER REPAIR COMMENT ENGINE AUTO_INCREMENT CONVERT DEFAULT CHARACTER
    CHARSET COLLATE ROW_FORMAT ALGORITHM LOCK FORCE NO NOT REPLICA PARTITION TRUNCATE SPLIT MERGE COALESCE REORGANIZE
    ANALYZE OPTIMIZE REMOVE MOVE SHRINK COMPRESS NOCOMPRESS LOGGING NOLOGGING PARALLEL NOPARALLEL CACHE NOCACHE READ
    COMPILE INMEMORY CONCATENATE TOUCH ARCHIVE UNARCHIVE COMPACT EXECUTE SYNC WRITE MATERIALIZE CLEAR FREEZE CLUSTERED
    DISTRIBUTED ORDER OPTIONS""".split()  # noqa: SIM905
)
_SYSTEM_SCHEMAS = frozenset(
    """sys msdb master pg_catalog system dbms_output dbms_stats dbms_lock dbms_application_info dbms_mview dbms_session
    dbms_utility dbms_random dbms_lob dbms_rls dbms_xdb dbms_xmlschema bq""".split()  # noqa: SIM905
)
_SYSTEM_PROCEDURES = re.compile(
    r"""sp_(?:(?:add|update|drop)extendedproperty|(?:add|drop)(?:srv)?rolemember|(?:add|drop)(?:linkedserver|linkedsrvlogin
    |server|user|login|message|type)|(?:update|create|auto)stats|configure|recompile|refresh(?:view|sqlmodule)|spaceused
    |(?:get|release)applock|(?:un)?bind(?:rule|efault)|(?:table|server|db|index)option|change(?:db|object)owner|who2?
    |xml_(?:prepare|remove)document|set_session_context|settriggerorder|fulltext_\w+|db_vardecimal_storage_format
    |help(?:text|index|db|constraint)?|(?:add|delete|update)_(?:job\w*|schedule|category))
    |raise_application_error|system\$\w+|pg_\w+|setval|set_config""",
    re.VERBOSE,
)
#: They are the system's, and run or move whatever their arguments say.
_RUN_THEIR_ARGUMENTS = re.compile(
    r"xp_cmdshell|sp_(?:msforeach\w+|execute_\w+|send_dbmail|add_jobstep|start_job|invoke_\w+)"
    r"|exec_ddl_statement|snapshot|migrate|add_files|register_table|create_changelog_view"
)


def is_idle_procedure(parts: Sequence[str]) -> bool:
    """Whether a lower-cased name is that of a built-in procedure which moves no data."""
    is_built_in = not _SYSTEM_SCHEMAS.isdisjoint(parts[:-1]) or bool(_SYSTEM_PROCEDURES.fullmatch(parts[-1]))
    return is_built_in and not _RUN_THEIR_ARGUMENTS.fullmatch(parts[-1])
