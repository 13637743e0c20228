include $(BR2_EXTERNAL_FIELDPROF_PATH)/package/fieldprof/fieldprof.mk
