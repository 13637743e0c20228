include $(sort $(wildcard $(BR2_EXTERNAL_FIELDPROF_PATH)/package/*/*.mk))
